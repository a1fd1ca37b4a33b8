<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.penstock</groupId>
    <artifactId>penstock-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>penstock-compatibility</artifactId>
  <packaging>pom</packaging>
  <description>Runs the built jars under each supported Spring Boot release, against old and new brokers</description>

  <modules>
    <module>kafka-2.8</module>
    <module>kafka-3.7</module>
    <module>kafka-3.9</module>
    <module>boot-4.0</module>
    <module>boot-4.1</module>
    <module>boot-4.2</module>
  </modules>

  <properties>
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <!-- A trial of exactly-once takes long, so each old broker has it under one Boot release only. -->
    <exactly-once.broker>none</exactly-once.broker>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-spring-boot-starter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <!-- For the history checker. -->
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-core</artifactId>
      <version>${project.version}</version>
      <type>test-jar</type>
      <scope>test</scope>
    </dependency>
    <!-- These three only order the build: they write the class paths of the old brokers. -->
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-compatibility-kafka-2.8</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-compatibility-kafka-3.7</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.penstock</groupId>
      <artifactId>penstock-compatibility-kafka-3.9</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <!-- Each boot-* module compiles and runs the same tests, with its own Boot release's dependencies. -->
    <testSourceDirectory>${maven.multiModuleProjectDirectory}/compatibility/src/test/java</testSourceDirectory>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- It would look for main classes, and there are none. -->
          <useIncrementalCompilation>false</useIncrementalCompilation>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <skipIfEmpty>true</skipIfEmpty>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <expected.boot>${spring-boot.version}</expected.boot>
            <expected.kafka-clients>${expected.kafka-clients}</expected.kafka-clients>
            <exactly-once.broker>${exactly-once.broker}</exactly-once.broker>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
