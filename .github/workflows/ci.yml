# npm trusts this workflow by its file's name: see "Releasing" in docs/contributing.md.
name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container:
      # Debian has the WebAssembly builds of libc and libc++ that the C++ codelets need.
      image: node:${{ matrix.node }}-bookworm
      # Tests wait for orphans to end, so something must reap them. gdb and Open MPI read other processes' memory.
      options: --init --cap-add=SYS_PTRACE --shm-size=1g
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: [20, 22, 24]
    steps:
      - uses: actions/checkout@v5
      # The checkout and the runner's home belong to another user. git refuses the one, and Firefox the other.
      - run: git config --system --add safe.directory '*' && chown root "$HOME"
      # ONNX's test cases and the trained models are others' work, so they live outside the repository.
      - name: Check, with the outside data
        if: vars.SHARED_DATA_URL != ''
        shell: bash
        env:
          SHARED_DATA_URL: ${{ vars.SHARED_DATA_URL }}
        run: |
          mkdir ../shared
          curl --fail --silent --show-error --location "$SHARED_DATA_URL" | tar -xz -C ../shared
          bash .ci/run
      - name: Check, without the outside data
        if: vars.SHARED_DATA_URL == ''
        shell: bash
        run: |
          echo "::notice::SHARED_DATA_URL is not set, so the suites of test:shared are left out. The end of the log lists them."
          bash .ci/run --without-shared

  # Opens a pull request that applies the changesets, and publishes once that is merged. As a job of this workflow,
  # it publishes the commit that was checked, and the provenance names that commit.
  publish:
    needs: check
    if: vars.PUBLISH_TO_NPM == 'true' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    concurrency: publish
    permissions:
      contents: write
      pull-requests: write
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: pnpm/action-setup@v4
      # pnpm leaves the upload to npm, and trusted publishing needs npm 11.5.1, which Node 22 does not come with.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: pnpm install --frozen-lockfile
      # npm refuses a package whose `repository` is not the one in its provenance.
      - name: Name this repository in each package
        run: node tools/release/set-repository.mjs "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: changesets/action@v1
        with:
          publish: pnpm release
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
