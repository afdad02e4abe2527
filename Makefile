PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# Those that need no program to be installed.
OWN_TESTS := --quiet --numprocesses 3 --ignore tests/real

KERNEL := $(wildcard base/kernel/*.[ch])
STRICT_C := -std=gnu11 -Wall -Wextra -Werror -Ibase/kernel
SEED ?= $(shell date +%s)
ROUNDS ?= 500
SOURCES := base hashline workspace indexers search proxy workflow handlers server

.PHONY: compiled coverage demo fuzz test test-newest test-all lint vsix docs pin bench clean

$(INSTALLED): pyproject.toml setup.py $(KERNEL)
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

demo: $(INSTALLED)
	$(BIN)/python scripts/demo.py

# Tests start hundreds of daemons, and under PYTHONDONTWRITEBYTECODE each would compile the source again.
compiled: $(INSTALLED)
	$(BIN)/python -m compileall -q $(SOURCES)

test: compiled
	$(BIN)/pytest $(OWN_TESTS) -m "not slow"

coverage: compiled
	$(BIN)/coverage erase
	$(BIN)/coverage run -m pytest $(OWN_TESTS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

test-newest: $(INSTALLED)
	programs="$$($(BIN)/python scripts/newest_python.py)" && "$$programs/pytest" $(OWN_TESTS)

# Also runs the slow tests, and drives real language servers, editors and agents, which it installs into .tools/ first.
test-all: test
	$(BIN)/pytest $(OWN_TESTS) -m slow
	for script in scripts/install_*.py; do $(BIN)/python $$script || exit; done
	$(BIN)/pytest --quiet --numprocesses 2 tests/real

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(CC) $(STRICT_C) -fsyntax-only $(filter %.c,$(KERNEL)) tests/base/kernel/fuzz.c
	$(BIN)/basedpyright
	$(BIN)/lint-imports --no-cache

# The kernel under AddressSanitizer: with this machine's vector instructions, and then with none.
fuzz:
	mkdir -p build/fuzzed
	for variant in VECTORS PLAIN_C; do \
	  $(CC) $(STRICT_C) -D$$variant -O2 -g -pthread -fsanitize=address,undefined -fno-sanitize-recover=all \
	    -o build/fuzz $(filter %.c,$(KERNEL)) tests/base/kernel/fuzz.c && build/fuzz build/fuzzed $(SEED) $(ROUNDS) || exit; \
	done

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
	rm -rf .venv .tools build dist *.egg-info base/kernel/*.so
