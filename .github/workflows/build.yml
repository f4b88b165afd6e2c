name: build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  verify:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        java: [17, 25]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: ${{ matrix.java }}
          cache: maven
      - run: mvn -B verify
      - if: runner.os == 'Windows'
        uses: actions/setup-node@v5
        with:
          node-version: 22
      - if: runner.os == 'Windows'
        name: Run the tests that need a Windows JVM
        run: |
          npm install --global --prefix "$(dirname "$(command -v node)")" @zkochan/cmd-shim@7.0.0
          mvn -B -pl agentcli-engines -am test -Dgroups=wine -DexcludedGroups=

  real:
    strategy:
      fail-fast: false
      matrix:
        pass: [pinned, no-locale, oldest]
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      # The isolated tests have only the system's folders on PATH.
      - run: sudo apt-get update && sudo apt-get install -y bubblewrap ripgrep && sudo ln -sf "$(command -v node)" /usr/bin/node
      - name: Let the CLIs' sandboxes make namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/real --${{ matrix.pass }}

  containment:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: |
            25
            17
      - name: Let an ordinary user make namespaces, as one escapee does
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" "JAVA_25_HOME=$JAVA_HOME_25_X64" .ci/containment
      - run: sudo ln -sf "$(command -v node)" /usr/bin/node && sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/remote

  hosts:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: 17
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo env "PATH=$PATH" "JAVA_HOME=$JAVA_HOME" .ci/hosts

  publish:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: |
            25
            17
          cache: maven
      - run: mvn -B -Plint test-compile
      - run: JAVA_25_HOME=$JAVA_HOME_25_X64 .ci/publish
