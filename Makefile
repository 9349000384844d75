PYTHON ?= python3
CORES ?= all
CONFIG ?= config/default.yaml
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run paper install test lint unit regression accept small-study reference bench
.PHONY: minimum minimum-library minimum-study
.NOTPARALLEL:

run: install
	$(SNAKEMAKE) --configfile $(CONFIG)

# Only a finished paper study replaces the committed figures.
paper: install
	$(SNAKEMAKE) --configfile config/paper.yaml
	cp -R results/paper/figures/* figures/

install: .venv/installed
.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --require-hashes --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

test: lint unit regression

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check --compact-diff Snakefile workflow
	$(BIN)/snakemake --lint
	$(BIN)/lint-imports
	$(BIN)/mypy

reference: install
	$(BIN)/python -m starmesh.studies.reference --write

# Two workers fill the cores, and more BLAS threads would only wait for each other.
unit minimum-library minimum-study: export OPENBLAS_NUM_THREADS := 1
unit: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

regression: small-study
	$(BIN)/starmesh study check config/regression.yaml tests/baselines

accept: small-study
	$(BIN)/starmesh study accept config/regression.yaml tests/baselines

small-study: install
	rm -rf results/regression
	$(SNAKEMAKE) --configfile config/regression.yaml --quiet rules progress

# The oldest versions that pyproject.toml allows. The study extra rules out the oldest NumPy.
STUDY_TESTS := tests/studies tests/test_manual.py tests/graphs/test_datasets.py \
  tests/congest/test_techniques.py
minimum: minimum-library minimum-study
minimum-library: EXTRAS := mpi
minimum-library: TESTS := tests $(addprefix --ignore ,$(STUDY_TESTS))
minimum-study: EXTRAS := mpi,study
minimum-study: TESTS := $(STUDY_TESTS)
minimum-library minimum-study: install
	$(BIN)/uv venv --quiet --clear --python 3.11 .venv/$@
	$(BIN)/uv pip install --quiet --python .venv/$@ --resolution lowest-direct \
	  --editable '.[$(EXTRAS)]' 'pandas>=2.3.3' $(call locked,hypothesis pytest pytest-xdist)
	PATH="$(CURDIR)/.venv/$@/bin:$$PATH" pytest --numprocesses 2 --dist loadfile \
	  --disable-warnings $(TESTS)

locked = $(foreach name,$(1),$(shell grep -o '^$(name)==[^ ]*' requirements.lock))

bench: install
	benchmarks/run.sh
