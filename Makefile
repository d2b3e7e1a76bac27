VENV := .venv
BIN := $(VENV)/bin
PIP_INSTALL := $(BIN)/pip install --quiet --no-build-isolation --config-settings=build-dir=build/editable
NATIVE_SOURCES := $(shell find native -type f)
PACKAGE_LISTS := $(wildcard scripts/debian/*.txt)
TEST_GROUPS := $(filter-out adios2 build bench spack%,$(basename $(notdir $(PACKAGE_LISTS))))
TRACKED := git ls-files --cached --others --exclude-standard --
DEMO_RUN := runs/demo-$(shell date +%Y%m%d-%H%M%S)
ENVIRONMENT := eocoe2
LOCK := requirements-dev.txt
# These start no JUBE, MPI or compiler.
QUICK_TESTS := tests/analysis tests/results tests/slurm/test_quota.py tests/programs/test_units.py \
    --ignore=tests/results/test_real_run.py --ignore=tests/analysis/test_calibration.py

.PHONY: help setup adios2 dev demo demo-here demo-docker check format lock test lint bench mirror binaries

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 14

setup: $(VENV)/installed ## Install what is missing, and build .venv/bin/iorig and iorig-bench

$(VENV)/installed: pyproject.toml CMakeLists.txt scripts/debian/build.txt $(NATIVE_SOURCES)
	@scripts/install-packages.sh build
	@scripts/make-venv.sh $(VENV)
	@echo "Building iorig in $(VENV)" >&2
	@$(PIP_INSTALL) --editable .
	@command -v jube >/dev/null || test -x $(BIN)/jube || $(BIN)/pip install --quiet --no-build-isolation \
	    "$$($(BIN)/python -c 'from iorig.planning.jube import ARCHIVE; print(ARCHIVE)')" || \
	    echo "Going on without JUBE, which runs need. \`iorig doctor\` says how to add it." >&2
	@touch $@

adios2: setup ## The same, with ADIOS2 in iorig-bench; on Debian 12 it needs micromamba or conda
	@scripts/install-adios2.sh
	@$(PIP_INSTALL) --editable .

dev: setup $(VENV)/dev-installed ## The same, with the tools for tests and linting

$(VENV)/dev-installed: $(VENV)/tools-installed $(PACKAGE_LISTS) | setup
	@scripts/install-packages.sh $(TEST_GROUPS)
	@scripts/install-adios2.sh || echo "Going on without ADIOS2. \`make adios2\` adds it later." >&2
	@$(PIP_INSTALL) --constraint $(LOCK) --editable '.[dev]'
	@scripts/complete-pydarshan.sh $(BIN)/python
	@touch $@

# What `check` and `format` need, with no system package.
$(VENV)/tools-installed: pyproject.toml $(LOCK)
	@scripts/make-venv.sh $(VENV)
	@$(BIN)/pip install --quiet --requirement $(LOCK)
	@test -x $(BIN)/iorig || $(PIP_INSTALL) --config-settings=wheel.cmake=false --editable .
	@touch $@

# With no apt to install from, Docker stands in if it is there.
NEEDS_DOCKER := $(shell [ -z "$(IORIG_OWN_PACKAGES)" ] && ! command -v apt-get >/dev/null && command -v docker)
demo: $(if $(NEEDS_DOCKER),demo-docker,demo-here) ## Measure PDI against POSIX on this machine

demo-here: setup
	@$(BIN)/iorig run pdi-overhead --site local --out $(DEMO_RUN)

demo-docker: ## The same in a container, with nothing installed but Docker
	@scripts/demo-in-docker.sh $(DEMO_RUN)

# Four workers, since the two with a cluster often wait for Slurm.
test: dev ## Run the tests (TESTS=tests/planning for some)
	$(BIN)/pytest --numprocesses=4 --dist=loadgroup $(TESTS)

check: lint ## Run the linters and the quick tests, and install no system package
	$(BIN)/pytest --quiet --numprocesses=2 $(QUICK_TESTS)

lint: $(VENV)/tools-installed ## Run ruff, mypy, import-linter, clang-format and shellcheck
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	@for tool in clang-format shellcheck; do \
	    command -v $$tool >/dev/null || { echo "Install $$tool, or run make dev." >&2; exit 2; }; done
	$(TRACKED) '*.c' '*.h' | xargs clang-format --dry-run --Werror
	$(TRACKED) '*.sh' .ci/run | xargs shellcheck

format: $(VENV)/tools-installed ## Format the Python and C sources
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(TRACKED) '*.c' '*.h' | xargs clang-format -i

lock: ## Pin the newest development tools in requirements-dev.txt; needs uv
	uv pip compile --quiet --upgrade --universal --python-version 3.10 --extra dev --no-annotate \
	    --custom-compile-command 'make lock' --output-file $(LOCK) pyproject.toml

bench: dev ## Show the speed and memory targets; wants a quiet machine
	@scripts/install-packages.sh bench
	@status=0; for script in benchmarks/[a-z]*.py; do \
	    echo "== $$script"; $(BIN)/python $$script || status=1; \
	done; exit $$status

mirror: ## Gather a Spack environment's sources in mirror/ (ENVIRONMENT=eocoe2)
	scripts/spack-mirror.sh $(ENVIRONMENT) mirror

binaries: $(if $(IORIG_MIRROR),,mirror) ## Build it too, and add signed binaries to mirror/ or IORIG_MIRROR
	IORIG_MIRROR="$${IORIG_MIRROR:-$(CURDIR)/mirror}" scripts/spack-binaries.sh $(ENVIRONMENT)
