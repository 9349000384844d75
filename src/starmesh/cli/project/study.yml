name: study

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: make test
      - name: Keep the report, the logs and the figures that differ
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: results
          path: |
            results/*/report.html
            results/*/logs
            results/*/differences
          if-no-files-found: ignore
