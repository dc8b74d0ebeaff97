# The program that bench/formats.py times the readers and writers with.

BENCH_PROGRAMS += $(BUILD)/formats_time

$(BUILD)/formats_time: $(BUILD)/bench/formats_time.c.o $(ARCHIVE)
	@$(LINK)

-include $(BUILD)/bench/formats_time.c.d
