# The programs of the benchmark's section `batch`.

BENCH_PROGRAMS += $(BUILD)/freqnorm-batch $(BUILD)/gzip_floor

$(BUILD)/gzip_floor: $(BUILD)/bench/gzip_floor.c.o
	@$(LINK)
