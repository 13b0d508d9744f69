PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint docs pictures bench install install-dev

run:  ## Open the dashboard; pass options as ARGS="--dataset FOLDER"
	@$(PYTHON) make.py run $(ARGS)

test:
	@$(PYTHON) make.py test $(ARGS)

lint: install-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

docs: install-dev  ## Build the manual in build/manual. Any warning fails it, as a broken link or anchor does
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs build/manual

pictures: install-dev  ## Take the pictures of the README and the manual again
	$(BIN)/python docs/make_pictures.py

bench: install-dev  ## Repeat the figures of docs/performance.md; ARGS names benchmarks to run alone
	$(BIN)/python -m benchmarks $(ARGS)

install install-dev:
	@$(PYTHON) make.py $@
