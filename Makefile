PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile
UV := $(BIN)/uv pip install --quiet --python $(BIN)/python

.PHONY: demo test lint score

demo: $(VENV)/.installed
	$(BIN)/refbank demo

test: $(VENV)/.installed-dev
	.ci/install-browsers $(BIN)/python
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

score: $(VENV)/.installed-dev
	$(BIN)/python .ci/hold_scores.py $(CORPORA)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("refbank needs Python 3.11 or later: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(PIP) -e .
	@touch $@

# uv downloads while it compiles. pip fetches torch meanwhile, since it may be set up to find a build without CUDA,
# and the extra then finds the tested version in place.
$(VENV)/.installed-dev: pyproject.toml | $(BIN)/pip
	$(PIP) uv
	$(PIP) --no-deps torch==2.13.0 & $(UV) -e . && wait $$!
	$(UV) -e ".[dev]"
	@touch $(VENV)/.installed $@
