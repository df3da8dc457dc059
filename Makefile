VERSION := $(shell cat .python-version)
PYTHON ?= python$(VERSION)
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: serve test lint benchmark lock

serve: .venv/base.installed
	$(BIN)/warpword serve $(ARGS)

# A file's tests stay in one process, where they share their servers and trained models.
test: .venv/dev.installed
	OMP_NUM_THREADS=1 $(BIN)/pytest -n logical --maxprocesses 4 --dist loadfile $(ARGS)

lint: .venv/dev.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy warpword benchmarks

benchmark: | $(BIN)/pip
	$(INSTALL) --editable ".[peers]"
	$(BIN)/python -m benchmarks $(ARGS)

# Brings constraints.txt into line with pyproject.toml, for every platform. Versions that
# still fit are kept, unless ARGS=--upgrade.
lock: | $(BIN)/pip
	$(INSTALL) uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version $(VERSION) --quiet \
		--no-annotate --custom-compile-command "make lock" --output-file constraints.txt $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/base.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable .
	touch $@

.venv/dev.installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) --editable ".[dev]"
	touch $@ .venv/base.installed
