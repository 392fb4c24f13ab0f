PYTHON ?= python3
DATA ?= ../shared/data
BIN := .venv/bin

.PHONY: install demo lint lint-web test test-airflow test-cluster test-demo test-install test-postgres bench

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	@$(BIN)/stepmine demo

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

lint-web:
	npm ci --no-audit --no-fund
	npm run lint

test: lint
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-airflow: install
	$(BIN)/pytest -m airflow

test-cluster: install
	$(BIN)/pytest -m cluster

test-demo: install
	$(BIN)/pytest -m demo

test-install: install
	$(BIN)/pytest -m install

test-postgres: install
	$(BIN)/pip install --quiet --constraint constraints.txt apache-airflow-providers-fab apache-airflow-providers-postgres
	$(BIN)/pytest -m postgres

bench: install
	$(BIN)/python -m benchmarks.speed $(DATA)
