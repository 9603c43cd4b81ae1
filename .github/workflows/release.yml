# On a version tag, builds and smoke-tests a wheel and an archive per platform, and creates a draft release.
name: release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
          - {runner: macos-26-intel, target: x86_64-apple-darwin}
          - {runner: macos-26, target: aarch64-apple-darwin}
          - {runner: windows-2025, target: x86_64-pc-windows-msvc}
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: auto
          args: --release --out wheels
      - name: Install and smoke-test the wheel
        run: |
          python -m pip install wheels/*.whl
          scripts/smoke/try-install "$(command -v the-loop)"
          bash examples/brief-to-merge.sh
      - name: Pack the binary with its man pages and completions
        env:
          NAME: the-loop-${{ matrix.target }}
        run: |
          mkdir -p dist "$NAME/completions"
          cp wheels/*.whl dist/
          python -m zipfile --extract wheels/*.whl unpacked
          cp unpacked/*.data/scripts/* LICENSE README.md "$NAME/"
          chmod +x "$NAME"/the-loop*
          the-loop man --out "$NAME/man"
          for shell in bash zsh fish powershell; do the-loop completions "$shell" >"$NAME/completions/the-loop.$shell"; done
          tar czf "dist/$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
          path: dist
      - working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          grep --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" ../Cargo.toml
          ../scripts/action/source-hash >SOURCE
          sha256sum -- *.whl *.tar.gz >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --generate-notes -- *.whl *.tar.gz SHA256SUMS SOURCE
