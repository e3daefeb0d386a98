PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt

.PHONY: run test install lint stubs benchmark

run: install
	@exec scripts/run-example --preload english

test: .venv/has-test
	$(BIN)/pytest

install: .venv/has-intentd

lint: .venv/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/buf lint proto
	scripts/check-stubs

stubs:
	scripts/generate-stubs

# make benchmark DATA=folder; docs/accuracy.md says how to fill the folder.
benchmark: install .tools/peers/ready
	.tools/peers/bin/python -m benchmarks.peers "$(DATA)" benchmarks/.work/peers
	$(BIN)/python -m benchmarks.accuracy "$(DATA)"

.venv/has-intentd: pyproject.toml constraints.txt
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PYTHON) -m venv .venv
	scripts/install-torch $(BIN)/pip
	$(PIP_INSTALL) --editable .
	touch $@

.venv/has-test .venv/has-lint: .venv/has-%: .venv/has-intentd
	$(PIP_INSTALL) --editable ".[$*]"
	touch $@

.tools/peers/ready: benchmarks/peers-requirements.txt
	$(PYTHON) -m venv .tools/peers
	scripts/install-torch .tools/peers/bin/pip
	.tools/peers/bin/pip install --quiet --constraint constraints.txt --requirement $<
	touch $@
