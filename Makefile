# Every target sets up .venv first. Name another environment with VENV=folder.
VENV ?= .venv
PYTHON ?= $(VENV)/bin/python
BIN = $(dir $(PYTHON))
NEEDED := $(shell cat .python-version)
IS_NEEDED = -c 'import sys; sys.exit(not sys.version.startswith("$(NEEDED)."))' 2>/dev/null
export ORT_DISABLE_TELEMETRY = 1

.PHONY: demo examples test lint benchmarks setup prior python

demo: setup  ## Train on 21 months of real bike hires, score the next three, and print a forecast.
	head -n 640 examples/bikes.csv > models/bikes.csv
	$(BIN)fc-train models/bikes.csv --horizon 7 --known weather,temperature,humidity,wind --holidays US-DC \
		--out models/bikes.onnx --report models/bikes.html --future examples/bikes.csv
	$(BIN)fc-predict models/bikes.onnx examples/bikes.csv --backtest 13
	$(BIN)fc-predict models/bikes.onnx models/bikes.csv --future examples/bikes.csv

examples: setup  ## Run the commands of docs/examples.md.
	PATH="$(abspath $(BIN)):$$PATH" examples/run

test: setup
	$(PYTHON) -m pytest -q --numprocesses 2 --dist loadfile

lint: setup
	$(PYTHON) -m ruff check .
	$(PYTHON) -m ruff format --check .
	$(BIN)lint-imports
	$(PYTHON) -m mypy

benchmarks: setup  ## Write the docs' tables again. Takes DATA=folder, ONLY="latency paths" and WORKERS=2.
	$(PYTHON) benchmarks/sections.py $(ONLY) $(if $(DATA),--data "$(DATA)") $(if $(WORKERS),--workers $(WORKERS))

prior: setup  ## Make models/gru-prior.npz again.
	$(PYTHON) -m fc_trainer.pretrain

setup: $(VENV)/installed

python:  ## Make the environment from the Python of .python-version, or say at once that there is none.
	@for python in python$(NEEDED) python3 python; do \
		if [ ! -e $(PYTHON) ] && $$python $(IS_NEEDED); then $$python -m venv $(VENV) || exit; fi; \
	done; \
	if $(PYTHON) $(IS_NEEDED); then exit; fi; \
	echo "fc-edge needs Python $(NEEDED), the newest that TensorFlow and ONNX Runtime are built for." >&2; \
	if [ -e $(PYTHON) ]; then echo "$(VENV) has another. Remove that folder, and run make again." >&2; \
	else echo "Install it so that python$(NEEDED) is on the path, and run make again." >&2; fi; \
	exit 1

$(VENV)/installed: pyproject.toml constraints.txt | python
	$(PYTHON) -m pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

include runtime/targets.mk
