# Chooses the C compiler, and fetches those tools that the system does not have. The Makefile reads this first.

TOOLS := $(abspath build/tools)

# Prints "COMPILER -std=..." for the first of these compilers that has C23's constexpr and nullptr.
# GCC 13 has them, but knows the standard only by its draft's name.
first_c23 = $(shell for cc in $1; do for standard in c23 c2x; do \
	echo 'constexpr int one = 1; void *none = nullptr;' | $$cc -std=$$standard -fsyntax-only -x c - 2>/dev/null && \
	echo "$$cc -std=$$standard" && exit; done; done)

ifeq ($(origin CC),default)
C23 := $(call first_c23,cc gcc-16 gcc-15 gcc-14 gcc-13 $(TOOLS)/gcc-16 clang-22)
CC := $(or $(firstword $(C23)),cc)
FETCH_COMPILER := $(if $(C23),,$(if $(shell command -v micromamba),$(TOOLS)/gcc-16,setup-clang))
else
C23 := $(call first_c23,'$(CC)')
endif
C_STANDARD := $(lastword $(C23))
CC_IS_CLANG := $(findstring clang,$(shell $(CC) --version 2>/dev/null))

# The program must run where the compiler is not. conda's GCC gives each one a search path into its own folder,
# by a spec file; the spec that GCC has built in does not. Sanitized programs do need the compiler's libraries.
ifneq ($(SANITIZE),)
RUNTIME_FLAGS = $(if $(CC_IS_CLANG),,-Xlinker -rpath=$(dir $(realpath $(shell $(CC) -print-file-name=libasan.so))))
else
LINK_SPEC := $(if $(CC_IS_CLANG),,$(BUILD)/link.spec)
RUNTIME_FLAGS = -static-libgcc $(LINK_SPEC:%=-specs=%)
endif

.PHONY: refuse-compiler setup-clang setup-compiler

refuse-compiler:
	$(error $(CC) does not compile C23; give CC= a GCC 13 or newer, or run 'make demo', which fetches a compiler)

setup-compiler: $(FETCH_COMPILER)
	@:

# Debian 12 has no GCC past 12, and no client for conda-forge.
setup-clang:
	@echo "This GCC is too old for C23 and there is no micromamba to fetch GCC 16, so Clang 22 builds instead."
	@packaging/setup.sh clang-22 libclang-rt-22-dev

$(TOOLS)/gcc-%:
	@packaging/fetch-tool.sh $@ '*-conda-linux-gnu-gcc' gcc_impl_linux-$(subst x86_,,$(shell uname -m))=$*

$(TOOLS)/clang-22:
	@packaging/fetch-tool.sh $@ clang-22 clang=22 compiler-rt=22

$(TOOLS)/clang-format-22:
	@packaging/fetch-tool.sh $@ clang-format clang-format=22

# clang-tidy reads the compiler's own headers.
$(TOOLS)/clang-tidy-22:
	@packaging/fetch-tool.sh $@ clang-tidy clang-tools=22 clang=22
