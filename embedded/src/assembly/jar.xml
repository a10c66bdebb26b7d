<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>jar</id>
  <formats>
    <format>jar</format>
  </formats>
  <includeBaseDirectory>false</includeBaseDirectory>
  <fileSets>
    <fileSet>
      <directory>${project.build.outputDirectory}</directory>
      <outputDirectory>/</outputDirectory>
    </fileSet>
    <fileSet>
      <directory>../release/target/licenses</directory>
      <outputDirectory>META-INF/licenses</outputDirectory>
    </fileSet>
  </fileSets>
  <files>
    <file>
      <source>../LICENSE</source>
      <outputDirectory>META-INF</outputDirectory>
    </file>
  </files>
  <dependencySets>
    <!--
      No class loader finds a class under this directory but the one that Isolation roots there. Where two jars have a file
      of one name the first wins, which is harmless for those that the server does not use: the services of Hadoop, of JDBC
      and of Jackson's factories.
    -->
    <dependencySet>
      <outputDirectory>META-INF/millrace</outputDirectory>
      <scope>provided</scope>
      <useProjectArtifact>false</useProjectArtifact>
      <useTransitiveFiltering>true</useTransitiveFiltering>
      <includes>
        <include>dev.millrace:millrace-server</include>
      </includes>
      <unpack>true</unpack>
      <unpackOptions>
        <excludes>
          <exclude>META-INF/versions/**</exclude>
          <exclude>META-INF/maven/**</exclude>
        </excludes>
      </unpackOptions>
    </dependencySet>
  </dependencySets>
</assembly>
