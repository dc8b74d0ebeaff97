# make lint    checks all code, tests included, with every formatter and linter
# make format  reformats the C, CUDA and Python

CODE_FOLDERS := $(wildcard .ci batch bench common config daemon docs kernels library packaging python systemd tests)
code_files = $(sort $(shell find $(CODE_FOLDERS) -type f \( $1 \)))
# The daemon's sources depend on which engines are built, and bench/device_time.c needs CUDA's headers.
TIDY_SOURCES = $(filter %.c,$(SOURCES)) $(BATCH_SOURCES) \
	$(filter-out $(if $(filter 1,$(CUDA)),,bench/device_time.c),$(filter tests/% bench/% python/%,$(call code_files,-name '*.c')))
FORMATTED_SOURCES = $(call code_files,-name '*.[ch]' -o -name '*.cu' -o -name '*.cuh')

.PHONY: format lint lint-format lint-python lint-shell lint-c

format: setup-lint
	@$(CLANG_FORMAT) -i $(FORMATTED_SOURCES)
	@$(PYTHON) -m ruff format --quiet .

lint: setup-lint
	@$(MAKE) $(SUBMAKE_FLAGS) --keep-going --output-sync FAULTS=1 lint-format lint-python lint-shell lint-c

lint-format:
	@$(CLANG_FORMAT) --dry-run --Werror $(FORMATTED_SOURCES)

lint-python:
	$(PYTHON) -m ruff format --check --quiet .
	$(PYTHON) -m ruff check --quiet .
	$(PYTHON) -m mypy $(filter-out tests/%,$(call code_files,-name '*.py'))

lint-shell:
	shellcheck $(sort $(shell grep -rlE '^#!/(usr/)?bin/(env )?(ba)?sh' $(CODE_FOLDERS) --exclude='*.md' --exclude='*.py'))

lint-c: $(TIDY_SOURCES:%=tidy/%)

tidy/%: %
	@echo "TIDY $<"
	@$(CLANG_TIDY) --quiet $< -- $(ALL_CFLAGS) -fno-caret-diagnostics
