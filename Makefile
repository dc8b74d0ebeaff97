# Builds build/freqnormd, build/freqnorm-batch and build/libfreqnorm.so. The other targets live beside their subjects,
# in the *.mk files included below.
#
#   CC=gcc-16     the C compiler; by default the first that has C23, see docs/building.md
#   CUDA=0        leave out the CUDA engine (the default where there is no nvcc)
#   CPU=0         leave out the CPU engine
#   CUDA_ARCHS=90 compile for these compute capabilities only
#   SANITIZE=address,undefined or thread; FAULTS=1 adds the `fault` parameter for tests
#   BUILD=dir     where objects and programs go; use one for each set of options

VERSION := 0.2.0
BUILD ?= build
NVCC ?= $(shell command -v nvcc || command -v /usr/local/cuda/bin/nvcc)
CUDA ?= $(if $(NVCC),1,0)
CPU ?= 1
FAULTS ?= 0
# Builds that differ only in their C can share the CUDA kernels, which take minutes to compile.
CUDA_BUILD ?= $(BUILD)

.DEFAULT_GOAL := all
include packaging/toolchain.mk

LIBRARIES := libmicrohttpd jansson libisal libtiff-4 expat libsystemd gnutls libcurl

CFLAGS ?= -O2 -g
PROJECT_FLAGS := -I. -Idaemon -Ilibrary -D_GNU_SOURCE -DFREQNORM_VERSION='"$(VERSION)"' \
	-DFREQNORM_CUDA=$(CUDA) -DFREQNORM_CPU=$(CPU) -DFREQNORM_FAULTS=$(FAULTS)
# Instrumented loops do not vectorise, and clang would warn of each.
SANITIZE_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer \
	$(if $(CC_IS_CLANG),-Wno-pass-failed))
LIBRARY_FLAGS := $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
# The same objects go into the program and the shared library, which shows only what freqnorm.h declares.
SHAREABLE_FLAGS := -fPIC -fvisibility=hidden
ALL_CFLAGS = $(C_STANDARD) -Wall -Wextra -Wno-unused-parameter $(WERROR) -pthread -fopenmp-simd -fstack-protector-strong \
	$(SHAREABLE_FLAGS) $(PROJECT_FLAGS) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) $(SANITIZE_FLAGS)
ALL_LIBS = $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) $(CUDA_LIBS) -lm -ldl
LINK = $(CC) -pthread $(SANITIZE_FLAGS) $(RUNTIME_FLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o %.a,$^) \
	$(ALL_LIBS)

SOURCES := $(sort $(shell find common daemon library kernels -name '*.c' -o -name '*.cu'))
ifneq ($(CUDA),1)
SOURCES := $(filter-out library/engine/cuda/% kernels/cuda/%,$(SOURCES))
endif
ifneq ($(CPU),1)
SOURCES := $(filter-out library/engine/cpu/%,$(SOURCES))
endif
OBJECTS := $(patsubst %.cu,$(CUDA_BUILD)/%.cu.o,$(SOURCES:%.c=$(BUILD)/%.c.o))
MAIN_OBJECT := $(BUILD)/daemon/main.c.o
# Everything but main, for the daemon, the unit tests and the benchmarks to link.
ARCHIVE := $(BUILD)/everything.a

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/freqnormd

$(BUILD)/freqnormd: $(MAIN_OBJECT) $(ARCHIVE)
	$(LINK)

$(ARCHIVE): $(filter-out $(MAIN_OBJECT),$(OBJECTS))
	@rm -f $@
	@$(AR) qcs $@ $^

# The rule for a file $1 that holds the options $2 of the last build, so that changing one rebuilds.
define remember_options
ifneq ($$(file <$1),$(strip $2))
.PHONY: $1
endif
$1:
	@mkdir -p $$(@D)
	@echo '$(strip $2)' >$$@
endef
OPTIONS := $(BUILD)/options
$(eval $(call remember_options,$(OPTIONS),$(CC) $(SHAREABLE_FLAGS) $(CFLAGS) $(WERROR) $(SANITIZE) $(VERSION) $(CUDA) $(CPU) $(FAULTS) \
	$(if $(filter 1,$(CUDA)),$(NVCC))))

$(BUILD)/link.spec: $(OPTIONS)
	@$(CC) -dumpspecs | sed -n '/^\*link_command:/,/^$$/p' >$@

$(BUILD)/%.c.o: %.c $(OPTIONS) | $(LINK_SPEC)
	@mkdir -p $(@D)
	@echo "CC   $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	rm -rf $(BUILD)

include $(sort $(filter-out packaging/toolchain.mk build/% $(BUILD)/%,$(wildcard */*.mk */*/*.mk)))
-include $(OBJECTS:.o=.d)
