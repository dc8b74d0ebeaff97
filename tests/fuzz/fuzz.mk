# make fuzz        runs each parser's libFuzzer target for FUZZ_SECONDS under ASan and UBSan; -j runs several
# make fuzz-brief  runs each for a fixed number of seeded steps
# make fuzz-nifti  runs one
#
# A finding is saved as $(BUILD)/fuzz/NAME-crash-*; give it to $(BUILD)/fuzz/fuzz_NAME to repeat it.

FUZZ_TARGETS := npy nifti mrc nrrd mgh metaimage tiff description gzip
FUZZ_SECONDS ?= 600
FUZZ_FLAGS ?= -max_total_time=$(FUZZ_SECONDS)
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_PROGRAMS := $(FUZZ_TARGETS:%=$(BUILD)/fuzz_%)

.PHONY: fuzz fuzz-brief fuzz-setup fuzz-programs $(FUZZ_TARGETS:%=fuzz-%)

fuzz: $(FUZZ_TARGETS:%=fuzz-%)

fuzz-brief:
	@rm -rf $(FUZZ_BUILD)/corpus
	@$(MAKE) --no-print-directory fuzz FUZZ_FLAGS='-seed=1 -runs=20000'

$(FUZZ_TARGETS:%=fuzz-%): fuzz-%: fuzz-setup
	@echo "FUZZ $*"
	@$(FUZZ_BUILD)/fuzz_$* $(FUZZ_FLAGS) -max_len=8192 -timeout=60 -artifact_prefix=$(FUZZ_BUILD)/$*- \
		$(FUZZ_BUILD)/corpus/$* >$(FUZZ_BUILD)/$*.log 2>&1 || { tail -n 60 $(FUZZ_BUILD)/$*.log; exit 1; }
	@echo "FUZZ $*: $$(tail -n 1 $(FUZZ_BUILD)/$*.log)"

fuzz-setup: setup-test setup-lint
	@$(MAKE) --no-print-directory BUILD=$(FUZZ_BUILD) CC=$(CLANG) CUDA=0 SANITIZE=address,undefined,fuzzer-no-link \
		fuzz-programs
	@PYTHONPATH=tests:tests/formats $(PYTHON) tests/fuzz/seeds.py $(FUZZ_BUILD)/corpus

fuzz-programs: $(FUZZ_PROGRAMS)

$(FUZZ_PROGRAMS): $(BUILD)/fuzz_%: tests/fuzz/targets.c $(BUILD)/tests/fuzz/exercise.c.o \
		$(filter $(BUILD)/common/% $(BUILD)/library/base/% $(BUILD)/library/formats/%,$(OBJECTS))
	@$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer -DFUZZ_TARGET='"$*"' -o $@ $^ $(ALL_LIBS)

-include $(BUILD)/tests/fuzz/exercise.c.d
