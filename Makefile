PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-bounds test-lowest lint docs command-reference bench paper

demo: $(VENV)/.has-consensus
	$(BIN)/metricclust cluster datasets/sample.txt --metric dns --top 5

test: $(VENV)/.has-test
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadgroup

# The tests of the kernels, with every index checked. Those are compiled apart from the usual ones.
test-bounds: $(VENV)/.has-test
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=$(VENV)/checked-kernels \
		$(BIN)/pytest -q -n auto --maxprocesses 4 tests/engine tests/metrics

# All tests, with each library at the lowest version that pyproject.toml allows.
test-lowest:
	mkdir -p $(VENV)-lowest
	grep -v '^requires' pyproject.toml | grep -oE '[A-Za-z][]A-Za-z.[-]*>=[0-9.]+' \
		| sed -E 's/\[.*\]//; s/>=(.*)/==\1.*/' > $(VENV)-lowest/constraints.txt
	PIP_CONSTRAINT=$(VENV)-lowest/constraints.txt $(MAKE) test VENV=$(VENV)-lowest

lint: $(VENV)/.has-lint $(VENV)/.has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(VENV)/.has-docs
	$(BIN)/mkdocs build --strict

# Run this after changing an option or its help.
command-reference: $(VENV)/.has-docs
	$(BIN)/python -m scripts.command_reference

bench: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks

paper: $(VENV)/.has-bench
	$(BIN)/python -m benchmarks.paper

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# A marker for each extra that is installed.
$(VENV)/.has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e '.[$*]'
	@touch $@
