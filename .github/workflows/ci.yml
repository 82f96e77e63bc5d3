name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    # Debian has the WebAssembly builds of libc and libc++ that the C++ codelets need.
    container: node:${{ matrix.node }}-bookworm
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      # ONNX's test cases and the trained models are others' work, so they live outside the repository.
      - name: Fetch the outside test data
        env:
          SHARED_DATA_URL: ${{ vars.SHARED_DATA_URL }}
        run: |
          mkdir ../shared
          curl --fail --silent --show-error --location "${SHARED_DATA_URL:?Set this repository variable: see docs/contributing.md}" | tar -xz -C ../shared
      - run: bash .ci/run
