PYTHON ?= python3
BIN := .venv/bin

.PHONY: app test lint

app: .venv/app.installed
	$(BIN)/flare app

# The app's workers give way to other processes. Under `nice` the tests are their equals, and cannot starve them.
test: .venv/dev.installed
	OMP_NUM_THREADS=1 nice -n 19 $(BIN)/python -m pytest --numprocesses=2 --dist=loadfile

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/app.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --editable .
	touch $@

.venv/dev.installed: pyproject.toml requirements.txt | $(BIN)/pip
	$(BIN)/pip install --editable ".[dev]"
	touch $@ .venv/app.installed
