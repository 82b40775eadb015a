name: Test and build

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version-file: .python-version
      - run: .ci/run
        if: runner.os == 'Linux'
      - run: python run.py --test
        if: runner.os != 'Linux'
      - name: Build the app and run its smoke test
        run: python run.py --build-app
      # An artifact loses file permissions and symbolic links, which a tar archive preserves.
      - run: tar -czf app.tar.gz -C dist .
      - uses: actions/upload-artifact@v7
        with:
          name: softmax-visualizer-${{ matrix.os }}
          path: app.tar.gz
