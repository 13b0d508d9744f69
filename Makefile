PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint bench install install-dev

run:  ## Open the dashboard; pass options as ARGS="--dataset FOLDER"
	@$(PYTHON) make.py run $(ARGS)

test:
	@$(PYTHON) make.py test $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

bench: install-dev  ## Repeat the figures of docs/performance.md; ARGS names benchmarks to run alone
	$(BIN)/python -m benchmarks $(ARGS)

install install-dev:
	@$(PYTHON) make.py $@
