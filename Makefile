PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint benchmark

serve: .venv/base.installed
	$(BIN)/warpword serve $(ARGS)

test: .venv/dev.installed
	$(BIN)/pytest $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy warpword benchmarks

benchmark: | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[peers]"
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/dev.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@ .venv/base.installed
