PYTHON ?= python3
DATA ?= ../shared/data
BUILD ?= docker build
BIN := .venv/bin

.PHONY: install demo lint lint-web test test-airflow test-cluster test-compose test-demo test-images test-install bench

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

# The tests start hundreds of processes. Each would compile the source anew where Python writes no bytecode,
# and torch's waiting threads would spin on the cores that the other tests need.
test: lint
	$(BIN)/python -m compileall -q conformance dags eventlog ml operators stepmine
	OMP_WAIT_POLICY=PASSIVE $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-airflow: install
	$(BIN)/pytest -m airflow

test-cluster: install
	$(BIN)/pytest -m cluster

test-compose: install
	$(BIN)/pytest -m compose

test-demo: install
	$(BIN)/pytest -m demo

test-install: install
	$(BIN)/pytest -m install

test-images:
	$(BUILD) -f docker/Dockerfile --target worker -t localhost/stepmine:test .
	$(BUILD) -f docker/Dockerfile --target airflow -t localhost/stepmine-airflow:test .
	for server in postgres s3; do \
	    $(BUILD) -f tests/dags/servers.Dockerfile --target $$server -t localhost/stepmine-$$server:test \
	        "$$(dirname "$$(command -v weed)")" || exit; \
	done

bench: install
	$(BIN)/python -m benchmarks.speed $(DATA)
