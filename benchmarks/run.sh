#!/usr/bin/env bash
# Every benchmark, one after another. Run it with nothing else on the machine.
set -euo pipefail
cd "$(dirname "$0")/.."

# The peers live in their own environment. One that is missing is skipped with a note.
if [[ -z "${PEERS_PYTHON:-}" && ! -e .venv-bench/installed ]]; then
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$PWD/.venv-bench" --channel conda-forge \
      python=3.11 pip python-mumps=0.0.6 scikit-sparse=0.4.16
  else
    echo "MUMPS and CHOLMOD come from conda-forge and need micromamba, which is not installed"
    python -m venv .venv-bench
  fi
  .venv-bench/bin/python -m pip install --quiet scipy networkit networkx pygsp pydistsim
  touch .venv-bench/installed
fi
export PEERS_PYTHON="${PEERS_PYTHON:-$PWD/.venv-bench/bin/python}"

for benchmark in benchmarks/kernels/{race,growth,summary}.py benchmarks/*.py; do
  printf '\n## %s\n\n' "$benchmark"
  python "$benchmark"
done
