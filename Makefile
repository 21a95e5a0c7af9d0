PYTHON ?= python3
BIN := .venv/bin
KERNELS := $(wildcard cython_ext/strikeoff_kernels/*.pyx cython_ext/strikeoff_kernels/*.pxd)

.PHONY: demo test lint bench

demo: .venv/installed
	$(BIN)/strikeoff demo

test: .venv/installed
	$(BIN)/pytest -q -n auto

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed
	for script in tests/bench/bench_*.py; do echo "== $$script"; $(BIN)/python $$script || exit 1; done

.venv/installed: pyproject.toml $(KERNELS)
	@echo "Building Strikeoff into .venv, which takes a few minutes"
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable '.[test,dev]'
	touch $@
