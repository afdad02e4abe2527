PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
QUICK_TESTS := --quiet --numprocesses 3 --ignore tests/real

SOURCES := base hashline workspace indexers search proxy workflow handlers server

.PHONY: compiled coverage demo test test-newest test-all lint vsix docs pin bench clean

$(INSTALLED): pyproject.toml setup.py $(wildcard base/kernel/*.[ch])
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/python scripts/demo.py

# Tests start hundreds of daemons, and under PYTHONDONTWRITEBYTECODE each would compile the source again.
compiled: $(INSTALLED)
	$(BIN)/python -m compileall -q $(SOURCES)

test: compiled
	$(BIN)/pytest $(QUICK_TESTS)

coverage: compiled
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest $(QUICK_TESTS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

test-newest: $(INSTALLED)
	programs="$$($(BIN)/python scripts/newest_python.py)" && "$$programs/pytest" $(QUICK_TESTS)

# Also drives real language servers, editors and agents, which it installs into .tools/ first.
test-all: test
	for script in scripts/install_*.py; do $(BIN)/python $$script || exit; done
	$(BIN)/pytest --quiet --numprocesses 2 tests/real

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/basedpyright
	$(BIN)/lint-imports --no-cache

vsix: $(INSTALLED)
	$(BIN)/python scripts/build_vsix.py

docs: $(INSTALLED)
	$(BIN)/python scripts/write_reference.py
	$(BIN)/python scripts/write_languages.py

pin: $(INSTALLED)
	$(BIN)/python scripts/pin_interface.py

bench: compiled
	$(BIN)/pip install --quiet --editable '.[dev,bench]'
	PYTHONPATH=scripts:tests $(BIN)/python benchmarks/run.py

clean:
	rm -rf .venv .tools build dist *.egg-info
