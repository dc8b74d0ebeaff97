# The assembler embeds these files, so the compiler's own list of dependencies lacks them.
# Link-time optimisation would part their labels from the code that names them.
CONSOLE_OBJECT := $(BUILD)/daemon/http/console/console.c.o
OPENAPI_OBJECT := $(BUILD)/daemon/http/api/openapi.c.o
$(CONSOLE_OBJECT): $(wildcard daemon/http/console/page/*)
$(OPENAPI_OBJECT): daemon/http/api/service.json
$(CONSOLE_OBJECT) $(OPENAPI_OBJECT): ALL_CFLAGS += -fno-lto
