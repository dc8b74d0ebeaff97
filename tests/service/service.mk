# make soak          10,000 mixed jobs from 32 clients; FREQNORM_TEST_ENGINE=cuda runs them on the GPU
# make test-threads  the service's tests, with a short soak, under ThreadSanitizer
# make test-systemd  the units under a real systemd in private namespaces; needs root

SOAK_JOBS ?= 10000
THREAD_SANITIZED_BUILD = BUILD=$(BUILD)/threads FAULTS=1 CUDA=0 SANITIZE=thread

.PHONY: soak test-threads test-systemd run-soak run-thread-tests run-systemd-tests

soak: setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) $(PLAIN_BUILD) run-soak

test-threads: setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) $(THREAD_SANITIZED_BUILD) run-thread-tests

test-systemd: setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) $(PLAIN_BUILD) run-systemd-tests

run-soak: all
	FREQNORM_TEST_SOAK_JOBS=$(SOAK_JOBS) $(PYTEST) -s tests/service/test_soak.py

# ThreadSanitizer cannot place its shadow memory under the wide address randomisation of recent kernels.
run-thread-tests: all $(BUILD)/tests/unit/test_admission
	setarch -R $(BUILD)/tests/unit/test_admission
	setarch -R env TSAN_OPTIONS=halt_on_error=1 FREQNORM_TEST_ENGINE=cpu $(PYTEST) -n $(JOBS) \
		-m 'not unsanitized' tests/service

run-systemd-tests: all
	FREQNORM_TEST_SYSTEMD=1 $(PYTEST) -s tests/service/test_systemd.py
