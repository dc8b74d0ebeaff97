# The floor of the benchmark's section `paths`.

BENCH_PROGRAMS += $(BUILD)/paths_floor

$(BUILD)/paths_floor: $(BUILD)/bench/paths_floor.c.o
	@$(LINK)
