# make python  builds the Python package in $(BUILD)/site, to put on PYTHONPATH; pip runs this
# make wheel   packs it with the shared libraries that it needs, in $(BUILD)/wheel

PACKAGE := $(BUILD)/site/freqnorm
NATIVE_SOURCES := $(wildcard python/native/*.c)
NATIVE_OBJECTS := $(NATIVE_SOURCES:%=$(BUILD)/%.o)
NATIVE_MODULE := $(PACKAGE)/_native.abi3.so
PACKAGE_FILES := $(patsubst python/freqnorm/%,$(PACKAGE)/%,$(wildcard python/freqnorm/*.*))

.PHONY: python wheel packed-wheel setup-python
setup-python: setup-build
	@packaging/setup.sh $(PYTHON_PACKAGES)

python: $(PACKAGE)/__init__.pyi

$(NATIVE_OBJECTS) $(NATIVE_SOURCES:%=tidy/%): private ALL_CFLAGS += \
	-isystem $(shell $(PYTHON) -c 'import sysconfig; print(sysconfig.get_path("include"))')

# It holds the library, so that no installed libfreqnorm.so of another version can take its place.
# NVIDIA's Python packages put cuFFT beside it.
$(NATIVE_MODULE): private CUFFT_FOLDERS = '$$ORIGIN/../nvidia/cufft/lib' '$$ORIGIN/../nvidia/cu13/lib' $(CUDA_LIB)
$(NATIVE_MODULE): $(NATIVE_OBJECTS) $(LIBRARY_OBJECTS) python/native/exports.map
	@mkdir -p $(@D)
	@$(LINK) -shared -Wl,--version-script=python/native/exports.map,-z,nodelete,--strip-debug

$(PACKAGE_FILES): $(PACKAGE)/%: python/freqnorm/%
	@install -Dm644 $< $@

# pip's own PYTHONPATH leads to the NumPy that it installs for the build.
$(PACKAGE)/__init__.pyi: python/write_stubs.py $(NATIVE_MODULE) $(PACKAGE_FILES)
	@PYTHONPATH=$(BUILD)/site$${PYTHONPATH:+:$$PYTHONPATH} $(PYTHON) -B -P $< >$@

wheel: setup-test
	@$(MAKE) $(SUBMAKE_FLAGS) packed-wheel

# auditwheel looks for patchelf on the PATH.
packed-wheel: python
	@rm -rf $(BUILD)/wheel $(BUILD)/bare-wheel
	@MAKEFLAGS='$(filter-out --jobserver% -j%,$(MAKEFLAGS))' BUILD=$(BUILD) \
		$(PYTHON) -m hatchling build --target wheel --directory $(BUILD)/bare-wheel
	@PATH="$(abspath $(dir $(PYTHON))):$$PATH" $(PYTHON) -m auditwheel repair --wheel-dir $(BUILD)/wheel \
		$(BUILD)/bare-wheel/*.whl >$(BUILD)/bare-wheel/log 2>&1 || { cat $(BUILD)/bare-wheel/log; exit 1; }
	@ls $(BUILD)/wheel/*.whl

# Python cannot load a sanitized module.
ifeq ($(SANITIZE),)
run-cpu-tests run-gpu-tests: packed-wheel
BENCH_PROGRAMS += python
endif

-include $(NATIVE_OBJECTS:.o=.d)
