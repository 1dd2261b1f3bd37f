PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

# Many tests start the command, and without bytecode each would compile it afresh.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: help demo test test-all lint format

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | expand -t 20

# Each adds to TOOLS what its tests need besides .venv.
include $(wildcard make/*.mk)

demo: .venv/base ## Compact the example transcript
	$(BIN)/threadkeep compact examples/session.json --budget 1200 --text

test: .venv/dev ## Run the tests that need nothing but Python
	$(BIN)/pytest -m "not heavy" --numprocesses auto --maxprocesses 4 --dist worksteal

test-all: .venv/all $(TOOLS) ## Also run those that need a server, a browser, a model or a heavy extra
	$(BIN)/pytest

lint: .venv/all ## Check style, types and the order of imports
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/dev ## Format the code
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "threadkeep needs Python 3.11 or later. Try: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/base: PACKAGES := --editable .
# The tests import a small part of the SDKs, and compile that as they go.
.venv/dev: PACKAGES := --editable ".[dev]" --no-compile
.venv/all: PACKAGES := --editable ".[dev-all]"
.venv/base .venv/dev .venv/all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) $(PACKAGES)
	@touch $@
