# freqnorm-batch. Like the daemon it holds the library, of which it uses only freqnorm.h.

BATCH_SOURCES := $(wildcard batch/*.c)
BATCH_OBJECTS := $(BATCH_SOURCES:%.c=$(BUILD)/%.c.o)

all: $(BUILD)/freqnorm-batch

$(BUILD)/freqnorm-batch $(BUILD)/packaged/freqnorm-batch: $(BATCH_OBJECTS) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK)

-include $(BATCH_OBJECTS:.o=.d)
