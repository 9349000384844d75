PYTHON ?= python3
CORES ?= all
CONFIG ?= config/default.yaml
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --no-deps
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: run test accept figures redraw install
.NOTPARALLEL:
.SILENT:

run: install
	$(BIN)/starmesh study run $(CONFIG) --cores $(CORES)

test: run
	$(BIN)/snakemake --lint --configfile $(CONFIG)
	if [ -d baselines ]; then $(BIN)/starmesh study check $(CONFIG); \
	else echo "There are no baselines to compare with yet. 'make accept' stores them."; fi

accept: run
	$(BIN)/starmesh study accept $(CONFIG)

figures: run
	$(BIN)/starmesh study publish $(CONFIG) figures

redraw: install
	$(BIN)/starmesh study redraw figures

# starmesh is on no package index, so it comes from the wheel in vendor/.
install: .venv/installed
.venv/installed: requirements.lock $(wildcard vendor/*.whl)
	echo "Installing the pinned environment into .venv"
	$(PYTHON) -m venv .venv
	$(PIP) --require-hashes -r requirements.lock
	$(PIP) --no-index --force-reinstall vendor/starmesh-*.whl
	touch $@
