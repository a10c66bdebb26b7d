name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    container:
      # scripts/install-test-tools takes Chromium, its driver and promtool from Debian, and Node.js from conda-forge.
      image: debian:bookworm
      # The tests kill servers, which an init process must reap, and mount a small disk to fill.
      options: --init --privileged --shm-size=1g
    env:
      LANG: C.UTF-8
    steps:
      - name: Install the JDK and Maven
        run: |
          apt-get update -qq
          apt-get install -qq --yes --no-install-recommends \
            bzip2 ca-certificates curl git maven openjdk-17-jdk-headless unzip
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - uses: actions/cache@v4
        with:
          path: /root/.m2/repository
          key: maven-${{ hashFiles('**/pom.xml') }}
          restore-keys: maven-
      - run: .ci/run
      - name: Keep the reports and the servers' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: |
            **/target/surefire-reports
            acceptance/target/scratch/*/stderr
