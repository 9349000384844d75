PYTHON ?= python3
CORES ?= all
CONFIG ?= config/default.yaml
BIN := .venv/bin
SNAKEMAKE := $(BIN)/snakemake --cores $(CORES)
COMPARE := $(BIN)/python -m starmesh.studies.regression results/regression/figures tests/baselines
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run paper install test lint unit regression accept small-study bench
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
	$(BIN)/snakefmt --check --compact-diff Snakefile workflow/rules
	$(BIN)/lint-imports
	$(BIN)/mypy

unit: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

regression: small-study
	$(COMPARE)

accept: small-study
	$(COMPARE) --accept

small-study: install
	rm -rf results/regression
	$(SNAKEMAKE) --configfile config/regression.yaml --quiet rules progress

bench: install
	benchmarks/run.sh
