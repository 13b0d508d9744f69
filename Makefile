PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench install install-dev

run: install  ## Open the dashboard; pass options as ARGS="--dataset FOLDER"
	$(BIN)/kgx app $(ARGS)

# One thread for each worker, or their numerical libraries would fight over the cores. Files keep their
# order, so that the slow browser tests come first and neither worker is left with them at the end.
test: install-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: install-dev  ## Repeat the figures of docs/performance.md; ARGS names benchmarks to run alone
	$(BIN)/python -m benchmarks $(ARGS)

install: .venv/installed
install-dev: .venv/installed-dev

# The stamps let later runs start at once, and with no network.
.venv/installed: pyproject.toml requirements.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@
