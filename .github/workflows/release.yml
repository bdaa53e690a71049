name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
    runs-on: ${{ matrix.runner }}
    # A binary needs a glibc as new as its builder's, and Debian 12 has an older one than the runner.
    container: rust:1.100-bookworm
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - name: Compare the tag with the version
        run: |
          id=$(cargo pkgid)
          if [ "$GITHUB_REF_NAME" != "v${id##*[#@]}" ]; then
            echo "::error::The tag does not name the version in Cargo.toml"
            exit 1
          fi
      - run: cargo build --release --locked
      - name: Play a drill with the binary
        run: target/release/stepdrill doctor
      # cargo-binstall finds the archive by the names in Cargo.toml.
      - name: Pack
        env:
          ARCHIVE: stepdrill-${{ matrix.target }}.tar.gz
        run: |
          mkdir dist
          tar -czf "dist/$ARCHIVE" LICENSE-APACHE LICENSE-MIT -C target/release stepdrill
          cd dist
          sha256sum "$ARCHIVE" > "$ARCHIVE.sha256"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: dist
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes dist/*
