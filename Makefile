# Every target sets up .venv first. Name another environment with VENV=folder.
VENV ?= .venv
PYTHON ?= $(VENV)/bin/python
BIN = $(dir $(PYTHON))
export ORT_DISABLE_TELEMETRY = 1

.PHONY: demo test lint setup prior

demo: setup  ## Train on real quarterly data that statsmodels ships, and print a forecast.
	$(PYTHON) examples/write_economy.py models/economy.csv
	$(BIN)fc-train models/economy.csv --horizon 4 --out models/economy.onnx --report models/economy.html
	$(BIN)fc-predict models/economy.onnx models/economy.csv

test: setup
	$(PYTHON) -m pytest -q --numprocesses 2 --dist loadfile

lint: setup
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(PYTHON) -m mypy

prior: setup  ## Make models/gru-prior.npz again.
	$(PYTHON) -m fc_trainer.pretrain

setup: $(VENV)/installed

$(VENV)/installed: pyproject.toml constraints.txt
	test -x $(PYTHON) || python3 -m venv $(VENV)
	$(PYTHON) -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

include runtime/targets.mk
