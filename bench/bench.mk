# `make bench` times freqnorm beside its peers and its floors, and writes $(BUILD)/bench-results/.
# BENCH_FLAGS='--only wire,device' passes options on; `python3 -m bench --help` lists them.
# With a GPU it first installs the peers, bench/requirements.txt, unless PYTHON names an interpreter.

BENCH_PROGRAMS += $(BUILD)/freqnormd $(BUILD)/no_work_server $(if $(filter 1,$(CUDA)),$(BUILD)/device_time)

.PHONY: bench bench-programs
bench: setup-test
	@$(MAKE) --no-print-directory bench-programs
	$(if $(PYTHON_READY),@if nvidia-smi --list-gpus >/dev/null 2>&1; then \
		echo "Installing the peers of bench/requirements.txt into $(VENV)"; \
		$(PYTHON) -m pip install --quiet --upgrade --requirement bench/requirements.txt; fi)
	$(PYTHON) -m bench --build $(BUILD) --out $(BUILD)/bench-results $(BENCH_FLAGS)

# In a second make, since other files add to the list after this one is read.
bench-programs:
	@$(MAKE) $(SUBMAKE_FLAGS) $(BENCH_PROGRAMS)

$(BUILD)/no_work_server: $(BUILD)/bench/no_work_server.c.o
	@$(LINK)

$(BUILD)/device_time: $(BUILD)/bench/device_time.c.o $(ARCHIVE)
	@$(LINK)

-include $(wildcard $(BUILD)/bench/*.d)
