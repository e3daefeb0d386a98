PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt
NODE_TOOLS := client/typescript/node_modules/.package-lock.json
TYPESCRIPT := client/typescript/dist/built
COMMA := ,

.PHONY: run test install typescript lint stubs benchmark speed

run: install
	@exec scripts/run-example --preload english

# Tests that need Node, PostgreSQL, Chromium and the like are skipped without them, and listed.
test: .venv/has-test $(if $(shell command -v npm),typescript)
	$(BIN)/intentd prepare >/dev/null
	$(BIN)/pytest --numprocesses 2 --no-loadscope-reorder

# With EXTRAS="test lint", those come in the same pass.
install: .venv/has-intentd

typescript: $(TYPESCRIPT)

lint: .venv/has-lint typescript
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	client/typescript/node_modules/.bin/biome ci --error-on-warnings
	$(BIN)/buf lint proto
	$(BIN)/buf breaking proto --against proto/released.binpb
	scripts/check-stubs

stubs: .venv/has-lint $(NODE_TOOLS)
	scripts/generate-stubs

# make benchmark DATA=folder; docs/accuracy.md says how to fill the folder.
benchmark: install .tools/peers/ready
	.tools/peers/bin/python -m benchmarks.peers "$(DATA)" benchmarks/.work/peers
	$(BIN)/python -m benchmarks.accuracy "$(DATA)"

# make speed DATA=folder; docs/speed.md has the other commands.
speed: .venv/has-benchmark .tools/peers/ready
	$(BIN)/python -m benchmarks.speed "$(DATA)" --peers .tools/peers/bin/python

$(NODE_TOOLS): client/typescript/package-lock.json
	npm --prefix client/typescript ci --silent

$(TYPESCRIPT): $(NODE_TOOLS) client/typescript/tsconfig.json examples/live-chat/package.json \
		$(shell find client/typescript/src client/typescript/test -name '*.ts')
	npm --prefix client/typescript run --silent build
	npm --prefix examples/live-chat install --silent --no-package-lock
	touch $@

.venv/has-intentd: pyproject.toml constraints.txt
	@$(PYTHON) scripts/check_platform.py
	@echo "Installing into .venv; the first time takes a few minutes."
	$(PYTHON) -m venv .venv
	scripts/install-torch $(BIN)/pip
	$(PIP_INSTALL) --editable ".$(if $(EXTRAS),[$(subst $() ,$(COMMA),$(EXTRAS))])"
	touch $@ $(EXTRAS:%=.venv/has-%)

.venv/has-test .venv/has-lint .venv/has-benchmark: .venv/has-%: .venv/has-intentd
	$(PIP_INSTALL) --editable ".[$*]"
	touch $@

.tools/peers/ready: benchmarks/peers-requirements.txt
	$(PYTHON) -m venv .tools/peers
	scripts/install-torch .tools/peers/bin/pip
	.tools/peers/bin/pip install --quiet --constraint constraints.txt --requirement $<
	touch $@
