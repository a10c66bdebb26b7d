FROM maven:3.9-eclipse-temurin-17 AS build
WORKDIR /source
COPY . .
RUN mvn --batch-mode --quiet -Dquick -Dmaven.test.skip --projects release --also-make package \
    && mkdir /opt/millrace \
    && tar -xzf release/target/millrace-*.tar.gz --strip-components=1 -C /opt/millrace

FROM eclipse-temurin:17-jre-noble
COPY --from=build /opt/millrace /opt/millrace
RUN useradd --uid 4567 --user-group --create-home millrace && install -d -o millrace -g millrace /data
USER 4567
# The rest of a container's memory goes to network buffers and to the page cache.
ENV PATH=/opt/millrace/bin:$PATH MILLRACE_HOST=0.0.0.0 MILLRACE_DATA=/data JAVA_OPTS=-XX:MaxRAMPercentage=50
# The first run archives the server's classes, which every container then starts from.
RUN millrace --version
VOLUME /data
EXPOSE 4567
HEALTHCHECK --interval=5s --start-period=20s CMD ["curl", "--fail", "--silent", "--insecure", "https://localhost:4567/_millrace/health"]
ENTRYPOINT ["millrace"]
CMD ["serve"]
