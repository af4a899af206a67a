PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: install demo test lint benchmark gpu

install: .venv/installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml .venv/pyvenv.cfg
	$(BIN)/python -m pip install -e ".[dev]"
	touch $@

demo: install
	$(BIN)/python -m dipexp.run arch=A8_full_32 reg=bandlimit

test: install
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: install
	$(BIN)/python -m dipexp.benchmark

gpu: install
	$(BIN)/python -m pytest -m gpu
	$(BIN)/python -m dipexp.benchmark headline steps recipes together --device cuda
