# make test        sets up, then runs the unit tests and pytest on the CPU engine, plain and under ASan and UBSan
# make test-floor  compiles and links every program with the oldest compiler that is supported, GCC 13
# make test-gpu    runs pytest on the CUDA engine, with the fused transforms and with cuFFT alone
#
#   PYTEST_ARGS='tests/ops -k riesz'  narrows a run

UNIT_SOURCES := $(wildcard tests/unit/test_*.c)
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
# More daemons than this on one card only wait for each other.
GPU_TEST_JOBS ?= 8

PYTEST = FREQNORMD=$(BUILD)/freqnormd CC='$(CC)' FREQNORM_TEST_CUDA_BUILD=$(CUDA_BUILD) \
	$(PYTHON) -m pytest -q $(PYTEST_ARGS)
PLAIN_BUILD = BUILD=$(BUILD)/test CUDA_BUILD=$(CUDA_BUILD) FAULTS=1
SANITIZED_BUILD = BUILD=$(BUILD)/sanitized FAULTS=1 CUDA=0 SANITIZE=address,undefined

.PHONY: test test-plain test-sanitized test-floor test-gpu test-unit every-program run-cpu-tests run-gpu-tests

test: setup-test
	@$(MAKE) --no-print-directory test-plain
	@$(MAKE) --no-print-directory test-sanitized

test-plain:
	@$(MAKE) $(SUBMAKE_FLAGS) $(PLAIN_BUILD) run-cpu-tests

test-sanitized:
	@$(MAKE) $(SUBMAKE_FLAGS) $(SANITIZED_BUILD) run-cpu-tests MARKS='not unsanitized'

test-floor: $(TOOLS)/gcc-13
	@$(MAKE) $(SUBMAKE_FLAGS) BUILD=$(BUILD)/floor CUDA_BUILD=$(CUDA_BUILD) CC=$< CFLAGS=-O0 FAULTS=1 every-program
	$(BUILD)/floor/freqnormd --version
	! readelf --dynamic $(BUILD)/floor/freqnormd | grep -F $(TOOLS)

every-program: $(UNIT_PROGRAMS) $(BENCH_PROGRAMS)

test-gpu:
	@nvidia-smi --list-gpus || { echo "make test-gpu needs an NVIDIA GPU and its driver." >&2; exit 1; }
	@$(MAKE) --no-print-directory setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) $(PLAIN_BUILD) CUDA=1 run-gpu-tests

run-cpu-tests: all test-unit
	FREQNORM_TEST_ENGINE=cpu $(PYTEST) -n $(JOBS) --dist worksteal -m '$(MARKS)'

run-gpu-tests: all test-unit
	FREQNORM_TEST_ENGINE=cuda $(PYTEST) -n $(GPU_TEST_JOBS) --dist worksteal -m 'not huge'
	FREQNORM_TEST_ENGINE=cuda FREQNORM_FFT=cufft $(PYTEST) -n $(GPU_TEST_JOBS) -m 'not huge' tests/ops
	FREQNORM_TEST_ENGINE=cuda $(PYTEST) -m huge

test-unit: $(UNIT_PROGRAMS)
	@for program in $^; do echo "RUN  $$program"; $$program || exit; done

$(UNIT_PROGRAMS): %: %.c.o $(ARCHIVE)
	@$(LINK)

-include $(UNIT_PROGRAMS:=.c.d)
