# Each width of tile is compiled for the instructions that it needs. line_fft.c asks the processor for them.

$(BUILD)/kernels/cpu/tiles/%.o: ALL_CFLAGS += -ffp-contract=fast
ifneq ($(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
$(BUILD)/kernels/cpu/tiles/of_8.c.o: ALL_CFLAGS += -mavx2 -mfma
$(BUILD)/kernels/cpu/tiles/of_16.c.o: ALL_CFLAGS += -mavx512f -mfma
endif
