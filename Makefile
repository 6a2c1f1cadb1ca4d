# Each target does its own set-up in .venv. It needs Python 3.11 or later: make PYTHON=python3.12
PYTHON ?= python3
BIN := .venv/bin

.PHONY: help install demo test lint format

help:
	@echo "make demo     stream a simulated plant through the service, and watch the graph form"
	@echo "make install  install the streamlearn command as $(BIN)/streamlearn"
	@echo "make test     run the tests"
	@echo "make lint     check style, types and layers"
	@echo "make format   format the code"

install: .venv/with-all

demo: .venv/with-demo
	@$(BIN)/streamlearn demo $(ARGS)

test: .venv/with-dev
	$(BIN)/pytest -q -n 2 $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/with-dev
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or later is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

# An empty file marks each extra that is installed, so the demo does not wait for the test tools.
.venv/with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@
