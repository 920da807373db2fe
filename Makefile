PYTHON ?= $(firstword $(shell for name in python3 python3.14 python3.13 python3.12 python3.11; do \
	$$name -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null && echo $$name && break; done))
BIN := .venv/bin
UV := $(BIN)/uv
UV_PIN := uv==0.14.0

.PHONY: demo up down password medallion test chaos model lint format install pins dashboards bench

demo: install
	@$(BIN)/medallion demo

up down password:
	@compose/stack $@

# A command against the stack that `make up` started:  make medallion ARGS=status
medallion:
	@compose/stack medallion $(ARGS)

test: install
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

# The tests of crashes and races, at full length. For other moments:  make chaos CHAOS_SEED=2
chaos: install
	CHAOS_STORY=whole CHAOS_KILLS=200 CHAOS_RESTARTS=20 CHAOS_RACES=5 CHAOS_STARTS=3 \
		$(BIN)/pytest -s medallion_lab_tests/chaos $(ARGS)

# Random histories against the model, at full length, and every planted bug.
model: install
	MODEL_SEEDS=100 PLANTED_BUGS=all $(BIN)/pytest -n 2 medallion_lab_tests/promises/test_any_history.py \
		medallion_lab_tests/promises/test_planted_bugs.py $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

format: install
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# All of it takes about half an hour. For a part:  make bench ARGS="--runs 1 100k 1m"
bench: install
	@test -d .venv/peers || $(UV) venv --quiet --python $(BIN)/python .venv/peers
	@$(UV) pip install --quiet --python .venv/peers/bin/python --compile-bytecode -r benchmarks/peers/requirements.txt
	PEERS_PYTHON=$(CURDIR)/.venv/peers/bin/python $(BIN)/python benchmarks/run.py $(ARGS)

dashboards: install
	$(BIN)/python -m grafana.boards

install: .venv/installed

# Keeps the pins that still fit pyproject.toml; `make pins ARGS=--upgrade` renews them all.
pins: | $(UV)
	$(UV) pip compile --quiet pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate \
		--custom-compile-command 'make pins' --output-file requirements.txt $(ARGS)

.venv/installed: pyproject.toml requirements.txt | $(UV)
	@echo "Installing Medallion Lab into .venv"
	@$(UV) pip install --quiet --python $(BIN)/python --compile-bytecode --requirements requirements.txt --editable .
	@mkdir -p .venv/links && ln -sfn ../../scenarios .venv/links/medallion_scenarios
	@touch $@

# Debian's python3 cannot put pip into a venv without python3-venv, but a pip or uv outside it does as well.
$(UV):
	@test -n "$(PYTHON)" || { echo "Python 3.11 to 3.14 is needed. Name yours: make PYTHON=/path/to/python" >&2; exit 1; }
	@$(PYTHON) -m venv --without-pip .venv
	@if $(BIN)/python -m ensurepip >/dev/null 2>&1; then $(BIN)/python -m pip install --quiet --disable-pip-version-check $(UV_PIN); \
	elif command -v uv >/dev/null; then uv pip install --quiet --python $(BIN)/python $(UV_PIN); \
	elif $(PYTHON) -m pip --version >/dev/null 2>&1; then $(PYTHON) -m pip --python $(BIN)/python install --quiet $(UV_PIN); \
	else echo "$(PYTHON) has no pip. On Debian or Ubuntu: sudo apt install python3-venv" >&2; exit 1; fi
