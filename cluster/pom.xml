<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.3.0</version>
  </parent>

  <artifactId>millrace-cluster</artifactId>
  <description>The node that replicates a store with Aeron Cluster. It has no public API: run 'millrace node'.</description>

  <properties>
    <millrace.test.flags>--add-opens java.base/java.util.zip=ALL-UNNAMED</millrace.test.flags>
    <!-- Most other modules wait for this one. -->
    <millrace.test.forks>2</millrace.test.forks>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-core</artifactId>
    </dependency>
    <!-- Before 1.50, a follower's service could be given an entry that never committed. -->
    <dependency>
      <groupId>io.aeron</groupId>
      <artifactId>aeron-cluster</artifactId>
      <version>1.51.0</version>
    </dependency>
    <dependency>
      <groupId>dev.millrace</groupId>
      <artifactId>millrace-test-support</artifactId>
    </dependency>
  </dependencies>
</project>
