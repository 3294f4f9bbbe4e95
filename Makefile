PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-quick lint

setup: .venv/.ready

demo: setup
	$(BIN)/python cli.py demo

test: setup
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

test-quick: setup
	HF_HUB_OFFLINE=1 HF_HUB_CACHE=.venv/no-models OMP_NUM_THREADS=1 \
		$(BIN)/python -m pytest --numprocesses 2 --dist loadfile -m 'not slow'

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	sh scripts/install-tagger.sh $(BIN)/python
	touch $@
