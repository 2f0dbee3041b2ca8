# `make run` and `make test` do all the set-up. AI=0 leaves out the models' libraries.
PYTHON ?= python3
AI ?= 1
HOST ?= 127.0.0.1
PORT ?= 8000
PROJECT ?= My videos
export SHOALMARK_DATA ?= $(CURDIR)/data
# Python compiles the few modules that are used, once each. pip would compile them all, which takes minutes.
unexport PYTHONDONTWRITEBYTECODE

BIN := .venv/bin
COMMA := ,
EXTRAS := dev$(if $(filter 0,$(AI)),,$(COMMA)ai)
INSTALLED := .venv/installed-ai$(AI)
MODELS := .venv/models-fetched
READERS := .venv/readers
NODE_MODULES := frontend/node_modules/.package-lock.json
BUNDLE := annotator/static/dist/site.js

.PHONY: run setup test test-frontend lint lint-python lint-frontend api-types format browser readers platforms

run: setup
ifdef VIDEOS
	$(BIN)/shoalmark ingest "$(PROJECT)" "$(VIDEOS)"
endif
	$(BIN)/shoalmark serve --demo --host $(HOST) --port $(PORT)

setup: $(INSTALLED) $(BUNDLE) $(if $(filter 0,$(AI)),,$(MODELS))

test: setup test-frontend lint browser readers
	OMP_NUM_THREADS=1 $(BIN)/pytest -n 2 --dist worksteal $(PYTEST_ARGS)

test-frontend: $(NODE_MODULES)
	cd frontend && npm test

lint: setup lint-python lint-frontend

lint-python: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	$(BIN)/mypy

lint-frontend: api-types
	cd frontend && npm run lint

api-types: $(INSTALLED) $(NODE_MODULES)
	$(BIN)/python -m django spectacular --settings tests.settings --format openapi-json --file frontend/openapi.json
	cd frontend && npm run types

format:
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	cd frontend && npm run format

browser: $(INSTALLED)
	$(BIN)/python -m tests.browser.chromium

readers: $(READERS)/installed

platforms: $(INSTALLED)
	$(BIN)/python -m tests.platforms

$(READERS)/installed: tests/readers/requirements.txt | $(INSTALLED)
	$(BIN)/python -m venv --clear --without-pip $(READERS)
	$(BIN)/pip --python $(READERS)/bin/python install --quiet --no-deps --no-compile --requirement $<
	echo "$(CURDIR)"/.venv/lib/python*/site-packages > "$$(echo $(READERS)/lib/python*/site-packages)/borrowed.pth"
	touch $@

$(INSTALLED): pyproject.toml requirements.txt
	$(PYTHON) -c 'import sys; sys.exit("Shoalmark needs Python 3.11 or later." if sys.version_info < (3, 11) else 0)'
	@# An earlier release installed two other builds of OpenCV, which write the same folder as ours.
	$(PYTHON) -m venv $(if $(wildcard .venv/lib/*/site-packages/opencv_contrib*),--clear) .venv
	$(BIN)/pip install --quiet --no-compile --prefer-binary --constraint requirements.txt --editable ".[$(EXTRAS)]"
	touch $@

# Shoalmark works without the models, so being offline does not stop the set-up. The next one tries again.
$(MODELS): $(INSTALLED)
	$(BIN)/shoalmark fetch_models && touch $@ || echo "Carrying on without them."

$(NODE_MODULES): frontend/package-lock.json
	cd frontend && npm ci --no-audit --no-fund

$(BUNDLE): $(NODE_MODULES) frontend/vite.config.ts $(shell find frontend/src -type f ! -name schema.d.ts)
	cd frontend && npm run build
