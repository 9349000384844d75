#!/usr/bin/env bash
# The benchmarks named, or else all, one after another. Keep the machine free of other work.
# To race Laplacians.jl, set JULIA to the program and LAPLACIANS_JL to a checkout of its source.
set -euo pipefail
cd "$(dirname "$0")/.."

# The peers live in environments of their own. One that is missing is skipped with a note.
peers=$PWD/.venv-bench
if [[ ! -e $peers/installed ]]; then
  rm -rf "$peers"
  if command -v micromamba >/dev/null; then
    micromamba create --quiet --yes --prefix "$peers/main" --channel conda-forge \
      python=3.11 pip python-mumps=0.0.6 scikit-sparse=0.4.16
  else
    echo "MUMPS and CHOLMOD come from conda-forge and need micromamba, which is not installed"
    python -m venv "$peers/main"
  fi
  "$peers/main/bin/python" -m pip install --quiet scipy networkit networkx pygsp
  python -m venv "$peers/pydistsim" # it pins an old NumPy, which would slow the others
  "$peers/pydistsim/bin/pip" install --quiet pydistsim || echo "PyDistSim did not install"
  touch "$peers/installed"
fi

(($#)) || set -- benchmarks/kernels/{race,summary,growth}.py benchmarks/*.py
failed=()
for benchmark in "$@"; do
  environment=main arguments=()
  case $benchmark in
  */*_inputs.py) continue ;; # a module of another benchmark
  */congest.py) environment=pydistsim ;;
  */blackboard.py) arguments=(compare) ;;
  esac
  printf '\n## %s\n\n' "$benchmark"
  PEERS_PYTHON=$peers/$environment/bin/python python "$benchmark" ${arguments[@]+"${arguments[@]}"} ||
    failed+=("$benchmark")
done
if ((${#failed[@]})); then
  echo "These benchmarks failed: ${failed[*]}" >&2
  exit 1
fi
