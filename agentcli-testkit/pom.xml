<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.agentcli</groupId>
    <artifactId>agentcli-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>agentcli-testkit</artifactId>
  <description>A fake agent, a recorder and a scripted model for offline tests.</description>

  <dependencies>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-process</artifactId>
    </dependency>
  </dependencies>
</project>
