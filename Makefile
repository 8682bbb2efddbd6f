PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick lint install

demo: install
	$(BIN)/piecetrack demo

test: install
	$(BIN)/pytest -q

quick: install
	$(BIN)/pytest -q -m "not slow" -n 2

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

install: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	touch $@
