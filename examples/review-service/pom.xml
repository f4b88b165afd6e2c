<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>dev.agentcli</groupId>
    <artifactId>agentcli-examples</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>agentcli-review-service</artifactId>
  <description>A code review service on Spring Boot.</description>

  <properties>
    <spring-boot.version>3.5.16</spring-boot.version>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <excludedGroups>browser,real</excludedGroups>
  </properties>

  <dependencyManagement>
    <dependencies>
      <!-- Before Spring Boot's list, so that all of Jackson has the version that agentcli uses. -->
      <dependency>
        <groupId>com.fasterxml.jackson</groupId>
        <artifactId>jackson-bom</artifactId>
        <version>2.23.0</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
      <dependency>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-dependencies</artifactId>
        <version>${spring-boot.version}</version>
        <type>pom</type>
        <scope>import</scope>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <dependencies>
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-engines</artifactId>
    </dependency>
    <!-- For the demo mode. Without one, this has the scope "test". -->
    <dependency>
      <groupId>dev.agentcli</groupId>
      <artifactId>agentcli-testkit</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-web</artifactId>
    </dependency>
    <dependency>
      <groupId>org.springframework.boot</groupId>
      <artifactId>spring-boot-starter-actuator</artifactId>
    </dependency>
    <!-- With these two, Spring Boot sets up OpenTelemetry and can export its spans. -->
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-tracing-bridge-otel</artifactId>
    </dependency>
    <dependency>
      <groupId>io.opentelemetry</groupId>
      <artifactId>opentelemetry-exporter-otlp</artifactId>
    </dependency>
    <dependency>
      <groupId>org.awaitility</groupId>
      <artifactId>awaitility</artifactId>
      <version>4.3.0</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <finalName>review-service</finalName>
    <plugins>
      <plugin>
        <groupId>org.springframework.boot</groupId>
        <artifactId>spring-boot-maven-plugin</artifactId>
        <version>${spring-boot.version}</version>
        <executions>
          <execution>
            <goals>
              <goal>repackage</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <!-- The tests run the fat jar, so they come after it is made. -->
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <phase>integration-test</phase>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Given the real CLIs, the tests run with no network but loopback. See .ci/hosts. -->
    <profile>
      <id>isolated</id>
      <activation>
        <property>
          <name>agentcli.clis</name>
        </property>
      </activation>
      <properties>
        <jvm>${project.basedir}/../../.ci/isolated/bin/java</jvm>
      </properties>
    </profile>
  </profiles>
</project>
