PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
TEST_TOOLS := .venv/.test-tools
# Without compiled bytecode, every command takes twice as long to start wherever Python may not write its own.
UV_INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python
PEERS := $(wildcard scripts/install-*.sh)

.PHONY: install demo check test lint peers $(PEERS) neo4j bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv
	$(UV_INSTALL) --editable ".[models,dashboard,vqg]"
	touch $@

$(TEST_TOOLS): $(INSTALLED)
	$(UV_INSTALL) --editable ".[models,dashboard,vqg,captions,ray,dev]"
	scripts/install_spacy_model.sh $(BIN)/python
	touch $@

demo: $(INSTALLED)
	$(BIN)/sceneprobe demo

lint: $(TEST_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The programs that our exports and our endpoint client are tested against. A test that lacks one installs it too.
peers: $(PEERS)
$(PEERS): $(TEST_TOOLS)
	$@

# Two files at a time, with a core each. The tests start many processes, which should share their compiled bytecode.
# Huge pages spare them most page faults, which are slow in some virtual machines.
test: $(TEST_TOOLS)
	OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= GLIBC_TUNABLES=glibc.malloc.hugetlb=1 $(BIN)/python -m pytest \
		--numprocesses 2 --dist loadfile --no-loadscope-reorder $(PYTEST_FLAGS)

# What to run before each commit. The linters share the two cores with the tests.
check: $(TEST_TOOLS)
	$(MAKE) --jobs --output-sync lint test PYTEST_FLAGS='--quiet -m "not (neo4j or model or browser or programs or slow)"'

neo4j:
	$(PYTHON) scripts/neo4j_server.py

# Needs the public data in ../shared/data.
bench: $(TEST_TOOLS)
	for benchmark in "scale.commands neo4j" "scale.commands embedded" scale.reporting data.lexicon data.reading \
		"data.importing embedded" "data.importing neo4j" "data.importing bulk" "scale.building embedded" \
		"scale.building neo4j" "scale.building ten-million" "scale.building public" "exams.coverage phrases" \
		"exams.coverage categories" "exams.coverage hops" "exams.coverage edits" exams.blind exams.rendered_labels \
		statistics.intervals statistics.breaking_points; \
		do echo "== $$benchmark"; $(BIN)/python -m benchmarks.$$benchmark || exit; done
