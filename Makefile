PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate

.PHONY: setup demo test lint lock

setup: .venv/.installed

demo: setup
	@$(BIN)/hallmark demo

test: .venv/.installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadscope $(ARGS)

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/sqlfluff lint dbt/models dbt/tests

# The locks hold names and versions only, so they work behind any package mirror.
# The first resolves everything together, and the other two are parts of it.
lock: $(BIN)/uv
	$(COMPILE) pyproject.toml --all-extras --group airflow --group dev -o container/requirements-dev.txt
	$(COMPILE) pyproject.toml -c container/requirements-dev.txt -o container/requirements.txt
	$(COMPILE) --group airflow -c container/requirements-dev.txt -o container/requirements-airflow.txt

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Hallmark needs Python 3.11 or newer. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv==0.14.0

.venv/.installed: pyproject.toml container/requirements.txt | $(BIN)/uv
	@echo "Installing the locked dependencies in .venv"
	@$(INSTALL) -r container/requirements.txt --editable .
	@touch $@

.venv/.installed-dev: .venv/.installed container/requirements-dev.txt
	@echo "Installing the test tools in .venv"
	@$(INSTALL) -r container/requirements-dev.txt
	@touch $@
