# What the build and the tests need, the targets that install it, and `make demo`. Plain `make` installs
# nothing. pkg-config and the compiler are asked when make starts, so a target that installs builds in a second make.
#
#   PYTHON=python3  use this interpreter and its packages, and make no virtual environment

# The Debian and Ubuntu package of each of LIBRARIES.
package_of.libmicrohttpd := libmicrohttpd-dev
package_of.jansson := libjansson-dev
package_of.libisal := libisal-dev
package_of.libtiff-4 := libtiff-dev
package_of.zlib := zlib1g-dev
package_of.expat := libexpat1-dev
package_of.libsystemd := libsystemd-dev
package_of.libcurl := libcurl4-gnutls-dev
package_of.gnutls := libgnutls28-dev
packages_of = $(foreach library,$1,$(or $(package_of.$(library)),$(error no package is known for $(library))))

BUILD_PACKAGES = gcc libc6-dev pkgconf libbz2-dev $(call packages_of,$(LIBRARIES)) $(if $(filter 1,$(CUDA)),g++)
PYTHON_PACKAGES := libdlpack-dev python3-dev
TEST_PACKAGES += curl dpkg-dev git groff-base man-db openssl python3-venv unzip $(PYTHON_PACKAGES)
# The tests that need these say that they skipped without them. `make test` leaves them out because they
# are large or are servers; `make setup-all` installs them.
EXTRA_PACKAGES += haproxy nginx-light prometheus relion systemd
LINT_PACKAGES += shellcheck $(PYTHON_PACKAGES)
# Ubuntu 24.04 has Chromium only as a snap, and no Clang 22, which then comes from conda-forge.
ifneq ($(shell grep -sx ID=debian /etc/os-release),)
EXTRA_PACKAGES += chromium
LINT_PACKAGES += clang-22 clang-format-22 clang-tidy-22 libclang-rt-22-dev
else
CLANG_FOLDER := $(if $(shell command -v clang-tidy-22),,$(TOOLS)/)
endif
# Each version formats and warns differently.
CLANG ?= $(CLANG_FOLDER)clang-22
CLANG_FORMAT ?= $(CLANG_FOLDER)clang-format-22
CLANG_TIDY ?= $(CLANG_FOLDER)clang-tidy-22

VENV := build/venv
PYTHON ?= $(VENV)/bin/python
PYTHON_READY := $(if $(filter $(VENV)/%,$(PYTHON)),$(VENV)/requirements.txt)
JOBS ?= $(shell nproc)
SUBMAKE_FLAGS = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

ABSENT_LIBRARIES := $(shell pkg-config --exists $(LIBRARIES) 2>/dev/null || \
	for name in $(LIBRARIES); do pkg-config --exists $$name 2>/dev/null || echo $$name; done)
# libbz2 has no file for pkg-config.
ABSENT_PACKAGES := $(strip $(shell command -v $(firstword $(CC)) >/dev/null || echo gcc libc6-dev) \
	$(shell $(CC) $(CPPFLAGS) $(CFLAGS) -E -include bzlib.h -x c /dev/null >/dev/null 2>&1 || echo libbz2-dev) \
	$(shell command -v pkg-config >/dev/null || echo pkgconf) $(call packages_of,$(ABSENT_LIBRARIES)))

.PHONY: demo name-absent setup-build setup-lint setup-test setup-all

$(OPTIONS): | $(if $(ABSENT_PACKAGES),name-absent,$(if $(C23),,refuse-compiler))
name-absent:
	@echo "The build needs these packages, by their Debian and Ubuntu names: $(ABSENT_PACKAGES)" >&2
	@echo "Install them, or run 'make demo', which does." >&2
	@exit 1

setup-build:
	@packaging/setup.sh $(BUILD_PACKAGES) curl
	@$(MAKE) --no-print-directory setup-compiler

setup-test: SETUP_PACKAGES = $(TEST_PACKAGES)
setup-lint: SETUP_PACKAGES = python3-venv $(LINT_PACKAGES)
setup-all: SETUP_PACKAGES = $(TEST_PACKAGES) $(LINT_PACKAGES) $(EXTRA_PACKAGES)
setup-lint setup-all: $(filter $(TOOLS)/%,$(CLANG) $(CLANG_FORMAT) $(CLANG_TIDY))
setup-test setup-lint setup-all:
	@packaging/setup.sh $(sort $(BUILD_PACKAGES) $(SETUP_PACKAGES))
	@$(MAKE) --silent setup-compiler $(PYTHON_READY)

$(VENV)/requirements.txt: tests/requirements.txt
	@echo "Installing the Python packages of $< into $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	cp $< $@

demo: setup-build
	@$(MAKE) $(SUBMAKE_FLAGS) all
	@packaging/demo.sh $(BUILD)/freqnormd demo-results
