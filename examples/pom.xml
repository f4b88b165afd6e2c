<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.agentcli</groupId>
    <artifactId>agentcli-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>agentcli-examples</artifactId>
  <description>One small project for each way of using agentcli.</description>

  <packaging>pom</packaging>

  <properties>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <modules>
    <module>cli</module>
    <module>fix-it</module>
  </modules>

  <profiles>
    <!-- Applications with large dependencies, which a plain build neither downloads nor waits for. -->
    <profile>
      <id>hosts</id>
      <modules>
        <module>review-service</module>
        <module>fleet</module>
        <module>integrations</module>
      </modules>
    </profile>
  </profiles>
</project>
