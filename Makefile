PYTHON ?= python3
PORT ?= 8000
BIN = .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet

.PHONY: demo setup test test-postgres lint messages bench bench-training faults fuzz

demo: .venv/core
	PARTWISE_HOME=.demo $(BIN)/partwise demo --port $(PORT)

setup: .venv/all

test: .venv/all
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

test-postgres: .venv/all
	PARTWISE_TEST_DATABASE=postgresql $(MAKE) test

lint: export PARTWISE_HOME = .venv/home
lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/partwise makemigrations --check --dry-run

messages: export PARTWISE_HOME = .venv/home
messages: .venv/all
	$(BIN)/partwise makemessages --all --no-location --no-obsolete --no-wrap --ignore tests
	$(BIN)/partwise compilemessages --ignore .venv

bench: .venv/all
	$(BIN)/python -m benchmarks.bench $(ARGS)

bench-training: .venv/all
	$(BIN)/python -m benchmarks.training_speed $(ARGS)

faults: .venv/all
	$(BIN)/python -m benchmarks.faults $(ARGS)

fuzz: .venv/all
	$(BIN)/python -m benchmarks.fuzz $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/core: pyproject.toml requirements.txt | $(BIN)/python
	$(INSTALL) --constraint requirements.txt --editable .
	touch $@

.venv/all: .venv/core
	$(INSTALL) --requirement requirements.txt
	touch $@
