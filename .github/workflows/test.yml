name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: make test
      - name: Keep the figures that differ
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: regression
          path: |
            results/regression/differences
            results/regression/figures
          if-no-files-found: ignore
