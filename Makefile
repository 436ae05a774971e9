PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.run
	$(BIN)/fma-opt examples/axpy.mlir -p fuse-fma

test: .venv/.test
	$(BIN)/lit -sv tests/filecheck
	$(BIN)/pytest -q -n auto

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e .
	touch $@

.venv/.test: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[test]'
	touch $@

.venv/.lint: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[plot,lint]'
	touch $@
