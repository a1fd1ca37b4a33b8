<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.penstock</groupId>
    <artifactId>penstock-compatibility</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>penstock-compatibility-boot-4.2</artifactId>

  <properties>
    <spring-boot.version>4.2.0</spring-boot.version>
    <expected.kafka-clients>4.4.0</expected.kafka-clients>
    <exactly-once.broker>KAFKA_2_8</exactly-once.broker>
  </properties>
</project>
