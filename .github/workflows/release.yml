# THIS WORKFLOW HAS NEVER BEEN RUN, and no macOS, Windows or Linux arm64 wheel has been built.
# It builds each platform's wheel and command for a tag, tests them, and drafts a release.
name: Release
on:
  push:
    tags: ["v*"]
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    shell: bash
jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: linux-amd64, runner: ubuntu-22.04}
          - {name: linux-arm64, runner: ubuntu-22.04-arm}
          - {name: macos-amd64, runner: macos-15-intel}
          - {name: macos-arm64, runner: macos-15}
          - {name: windows-amd64, runner: windows-2022}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        uses: mamba-org/setup-micromamba@v2
      - if: matrix.name == 'linux-amd64'
        name: Build with CUDA, against glibc 2.28
        run: make "$HOME/.cache/gclpr/cuda/bin/nvcc" && make wheel
      - if: matrix.name == 'linux-arm64'
        name: Link against glibc 2.28
        run: |
          micromamba create -y -p "$RUNNER_TEMP/gcc" -c conda-forge gcc_impl_linux-aarch64=12 sysroot_linux-aarch64=2.28
          echo "CC=$RUNNER_TEMP/gcc/bin/aarch64-conda-linux-gnu-gcc" >>"$GITHUB_ENV"
      - if: matrix.name != 'linux-amd64'
        name: Build
        run: python -m pip install build && python -m build --wheel
      - name: Test the wheel
        run: |
          python -m pip install dist/*.whl pytest pandas scikit-learn xarray geopandas
          GCLPR_CHECKOUT="$GITHUB_WORKSPACE" python -m pytest -rs python/tests
      - name: Take the command out of the wheel
        run: |
          python -m zipfile -e dist/*.whl unpacked
          cp LICENSE unpacked/*.data/scripts
          chmod +x unpacked/*.data/scripts/gclpr*
          tar -czf "dist/gclpr-${{ matrix.name }}.tar.gz" -C unpacked/*.data/scripts .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist
  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
