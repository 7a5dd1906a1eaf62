PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
export OMP_NUM_THREADS = 1

.PHONY: quickstart test lint docs

# Samples the shipped mock into a new folder each time, and draws the posterior.
quickstart: $(VENV)/installed
	@run=chains/quickstart-$$(date +%Y%m%d-%H%M%S)/quickstart && \
	$(BIN)/cobaya-run yaml/quickstart.yaml -o $$run && $(BIN)/gapk plot $$run

# The property tests run again with every index of the compiled code checked.
test: lint
	$(BIN)/pytest -n auto --dist loadfile
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n auto --dist loadfile -m hypothesis

lint: $(VENV)/installed-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/installed-test
	$(BIN)/mkdocs build

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

$(VENV)/installed-test: setup.cfg | $(BIN)/python
	$(BIN)/python -m pip install -e ".[test]"
	touch $@
