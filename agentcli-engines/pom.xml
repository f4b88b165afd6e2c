<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.agentcli</groupId>
    <artifactId>agentcli-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>agentcli-engines</artifactId>
  <name>agentcli engines</name>
  <description>Engines for Claude Code, Codex, OpenCode, Copilot, Gemini, Antigravity and ACP agents.</description>

  <dependencies>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-api</artifactId>
    </dependency>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-process</artifactId>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-toml</artifactId>
      <version>${jackson.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-sdk-testing</artifactId>
      <version>${opentelemetry.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <version>${micrometer.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <profiles>
    <!-- Most of the time of mvn verify is here. The other tiers name their groups, and choose their own JVMs. -->
    <profile>
      <id>offline-tests</id>
      <activation>
        <property>
          <name>!groups</name>
        </property>
      </activation>
      <properties>
        <forkCount>2</forkCount>
        <argLine>-XX:TieredStopAtLevel=1</argLine>
      </properties>
    </profile>
  </profiles>
</project>
