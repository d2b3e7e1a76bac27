VENV := .venv
BIN := $(VENV)/bin
NATIVE_SOURCES := $(shell find native -type f 2>/dev/null)
TRACKED = git ls-files --cached --others --exclude-standard --

.PHONY: help setup dev demo test lint bench mirror

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

setup: $(VENV)/installed ## Install what is missing, and build .venv/bin/iorig and iorig-bench

$(VENV)/installed: pyproject.toml CMakeLists.txt scripts/debian/build.txt $(NATIVE_SOURCES)
	@scripts/install-packages.sh build
	@test -x $(BIN)/pip || python3 -m venv $(VENV)
	$(BIN)/pip install --quiet scikit-build-core
	$(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=build/editable --editable .
	@touch $@

dev: $(VENV)/dev-installed ## The same, with the tools for tests and linting

$(VENV)/dev-installed: pyproject.toml scripts/debian/test.txt | setup
	@scripts/install-packages.sh test
	$(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=build/editable --editable '.[dev]'
	@touch $@

DEMO_RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)

demo: setup ## Measure PDI against POSIX on this machine, and write a report
	$(BIN)/iorig run pdi-overhead --out $(DEMO_RUN)

test: dev ## Run the tests
	$(BIN)/pytest

mirror: ## Gather the sources of a Spack environment in mirror/ (ENVIRONMENT=eocoe2)
	scripts/spack-mirror.sh $(or $(ENVIRONMENT),eocoe2) mirror

lint: dev ## Run ruff, mypy, clang-format and shellcheck
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(TRACKED) '*.c' '*.h' | xargs -r clang-format --dry-run --Werror
	$(TRACKED) '*.sh' .ci/run | xargs shellcheck
