PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test quick check docs room serve data bench studies wheel lowest

demo: .venv/base
	@$(BIN)/evenhand demo -o build/demo

test: .venv/dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal

quick: .venv/dev
	$(BIN)/pytest -n auto --maxprocesses 4 --dist worksteal -m "not slow"

check: .venv/dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/dev
	NO_MKDOCS_2_WARNING=1 $(BIN)/mkdocs build --strict

# On loopback. For phones on the same network, run the command with --lan.
room: .venv/serve
	$(BIN)/evenhand room Pizza Sushi Thai Tacos Curry Burgers --title "Dinner tonight"

serve: .venv/serve
	$(BIN)/evenhand serve sample

# Tests, studies and benchmarks skip what needs a public data set that they cannot find.
data: .venv/base
	$(BIN)/python -m tests.real_data

bench: .venv/dev .venv-peers/installed
	$(BIN)/python -m benchmarks

studies: .venv/dev .venv-peers/installed
	$(BIN)/python -m studies

wheel: .venv/dev
	bash .ci/wheel

lowest: .venv/dev
	bash .ci/lowest

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/serve .venv/dev: .venv/%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable ".[$*]"
	@touch $@ .venv/base

.venv-peers/installed: benchmarks/peers.txt
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet --requirement $<
	@touch $@
