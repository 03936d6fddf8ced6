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
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        with:
          path: ~/.cache/plumbline/tools
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('hack/tools.sh', 'hack/tools/*/go.sum') }}
      - run: .ci/run
        env:
          # On these runners chromium dies for want of a sandbox.
          CHROMIUM: google-chrome
