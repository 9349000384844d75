#!/usr/bin/env bash
# Snakemake runs this in the study's folder, with the new environment active.
set -euo pipefail
python -m pip install --quiet --require-hashes --no-deps -r requirements.lock
if [[ -d vendor ]]; then # a project from `starmesh init`
  python -m pip install --quiet --no-deps --no-index vendor/starmesh-*.whl
else
  python -m pip install --quiet --no-deps --no-build-isolation --editable .
fi
