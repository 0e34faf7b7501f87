PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint weights constraints

demo: .venv/.base
	$(BIN)/askfirst check examples/demo.jsonl

test: lint
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

weights: .venv/.dev
	$(BIN)/pip install --quiet -c constraints.txt -e ".[fitting]"
	$(BIN)/python -m fitting.weights $(or $(DATA),build/data) $(if $(TRIAL),--trial $(TRIAL))

# Run .ci/run first, so that ALFWorld is installed and stays pinned.
constraints: .venv/.dev
	{ echo "# The development environment. Rewrite with: make constraints"; \
	  { echo torch==2.13.0; $(BIN)/pip freeze --exclude-editable --exclude torch; } | sort -f; } > constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/.dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet -c constraints.txt -e ".[dev]"
	touch $@ .venv/.base
