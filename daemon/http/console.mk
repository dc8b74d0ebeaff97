# The assembler embeds the console's files, so the compiler's own list of dependencies lacks them.
# Link-time optimisation would part their labels from the table that names them.
CONSOLE_OBJECT := $(BUILD)/daemon/http/console/console.c.o
$(CONSOLE_OBJECT): $(wildcard daemon/http/console/page/*)
$(CONSOLE_OBJECT): ALL_CFLAGS += -fno-lto
