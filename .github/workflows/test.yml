name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        # The oldest on conda-forge that meets the extension's engine floor, and the pinned one.
        code-server: ['4.109.2', '4.114.0']
    env:
      BELAY_CODE_SERVER: ${{ matrix.code-server }}
      CHROMIUM: /usr/bin/google-chrome
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
          cache: npm
      - uses: mamba-org/setup-micromamba@v2
      - run: sudo apt-get update -qq && sudo apt-get install -qq -y zsh
      - name: Allow the network namespace that the tests run in
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: npm ci
      - run: npm test
      - run: npm run test:slow
      # With a display, the extension-host suite runs in desktop VS Code.
      - run: xvfb-run --auto-servernum npm run test:editor
      - run: npm run test:agents
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: results-${{ matrix.code-server }}
          path: test-results

  macos:
    runs-on: macos-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npm run test:unit
      - name: The extension-host suite in desktop VS Code
        if: ${{ !cancelled() }}
        run: npm test -- test/editor/host-suite.test.mjs

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
          cache: npm
      - run: npm ci
      - run: npm run test:windows
      # The other unit tests need a POSIX shell.
      - if: ${{ !cancelled() }}
        run: npm run test:unit -- test/core test/analysis
      - name: The extension-host suite in desktop VS Code
        if: ${{ !cancelled() }}
        run: npm test -- test/editor/host-suite.test.mjs
