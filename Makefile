PYTHON ?= python3
BIN := .venv/bin
WARM := $(BIN)/python tests/support/warm.py
OLDEST := .venv/oldest
NEWEST := .venv/newest
OLDEST_XDSL := $(shell sed -n 's/.*"xdsl>=\([0-9.]*\),.*/\1/p' pyproject.toml)

.PHONY: demo test test-thorough test-oldest test-newest-jax lint

demo: .venv/.run
	$(BIN)/fma-opt examples/axpy.mlir -p fuse-fma

# It needs no optional extra and no compiler, and skips the tests that do.
test: .venv/.test
	$(BIN)/python -m compileall -q fma_dialect passes tools
	$(WARM) $(BIN)/lit -sv tests/filecheck
	$(WARM) $(BIN)/pytest -q -n auto -m 'not slow'

# Every test: also the slow ones, the properties with all their seeds, and the whole sweeps.
test-thorough: .venv/.test
	FMA_THOROUGH=1 $(WARM) $(BIN)/lit -sv tests/filecheck
	FMA_THOROUGH=1 $(WARM) $(BIN)/pytest -q -n auto

# The lit tests, with the oldest xDSL that pyproject.toml allows.
test-oldest: $(OLDEST)/.test
	$(OLDEST)/bin/python tests/support/warm.py $(OLDEST)/bin/lit -sv tests/filecheck

# The JAX tests, with the newest JAX. That needs a recent Python, which micromamba provides.
test-newest-jax: $(NEWEST)/bin/python
	$(NEWEST)/bin/python -m pip install -q --upgrade -e '.[test]' jax
	$(NEWEST)/bin/python -m pytest -q -n auto tests/jax_users --ignore tests/jax_users/test_other_compilers.py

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

# matplotlib, JAX, IREE and numba, whose tests are skipped without them.
.venv/.peers: pyproject.toml | $(BIN)/python
	$(BIN)/pip install -q -e '.[plot,peers]'
	touch $@

$(NEWEST)/bin/python:
	micromamba create -q -y -p $(CURDIR)/$(NEWEST) --override-channels -c conda-forge python=3.13 pip

$(OLDEST)/.test: pyproject.toml
	$(PYTHON) -m venv $(OLDEST)
	$(OLDEST)/bin/pip install -q -e '.[test]' 'xdsl==$(OLDEST_XDSL)'
	touch $@
