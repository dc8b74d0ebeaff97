# Builds build/freqnormd. The other targets live beside their subjects, in the *.mk files included below.
#
#   CUDA=0        leave out the CUDA engine (the default where there is no nvcc)
#   CPU=0         leave out the CPU engine, and with it FFTW
#   CUDA_ARCHS=90 compile for these compute capabilities only
#   SANITIZE=address,undefined or thread; FAULTS=1 adds the `fault` parameter for tests
#   BUILD=dir     where objects and programs go; use one for each set of options

VERSION := 0.1.1
BUILD ?= build
NVCC ?= $(shell command -v nvcc || command -v /usr/local/cuda/bin/nvcc)
CUDA ?= $(if $(NVCC),1,0)
CPU ?= 1
FAULTS ?= 0

LIBRARIES := libmicrohttpd jansson libisal libtiff-4 expat libsystemd gnutls $(if $(filter 1,$(CPU)),fftw3f)

CFLAGS ?= -O2 -g
PROJECT_FLAGS := -I. -Idaemon -D_GNU_SOURCE -DFREQNORM_VERSION='"$(VERSION)"' \
	-DFREQNORM_CUDA=$(CUDA) -DFREQNORM_CPU=$(CPU) -DFREQNORM_FAULTS=$(FAULTS)
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
ALL_CFLAGS = -std=c2x -Wall -Wextra -Wno-unused-parameter $(WERROR) -pthread -fopenmp-simd -fstack-protector-strong \
	$(PROJECT_FLAGS) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE_FLAGS)
ALL_LIBS = $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) $(CUDA_LIBS) -lm -ldl
LINK = $(CC) -pthread $(SANITIZE_FLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o %.a,$^) $(ALL_LIBS)

SOURCES := $(sort $(shell find daemon kernels -name '*.c' -o -name '*.cu'))
ifneq ($(CUDA),1)
SOURCES := $(filter-out daemon/engine/cuda/% kernels/cuda/%,$(SOURCES))
endif
ifneq ($(CPU),1)
SOURCES := $(filter-out daemon/engine/cpu/%,$(SOURCES))
endif
OBJECTS := $(SOURCES:%=$(BUILD)/%.o)
MAIN_OBJECT := $(BUILD)/daemon/main.c.o
# Everything but main, for the daemon, the unit tests and the benchmarks to link.
ARCHIVE := $(BUILD)/libfreqnorm.a

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/freqnormd

$(BUILD)/freqnormd: $(MAIN_OBJECT) $(ARCHIVE)
	$(LINK)

$(ARCHIVE): $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

# Holds the options of the last build, so that changing one rebuilds.
OPTIONS := $(BUILD)/options
OPTIONS_NOW := $(CC) $(CFLAGS) $(WERROR) $(SANITIZE) $(VERSION) $(CUDA) $(CPU) $(FAULTS) $(CUDA_ARCHS)
ifneq ($(file <$(OPTIONS)),$(strip $(OPTIONS_NOW)))
.PHONY: $(OPTIONS)
endif
$(OPTIONS):
	@mkdir -p $(@D)
	@echo '$(strip $(OPTIONS_NOW))' >$@

$(BUILD)/%.c.o: %.c $(OPTIONS)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

include $(sort $(filter-out build/% $(BUILD)/%,$(wildcard */*.mk */*/*.mk)))
-include $(OBJECTS:.o=.d)
