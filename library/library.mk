# libfreqnorm.so. It holds its own CUDA and C++ runtimes, and shows neither to the process that loads it.

# Raised whenever a program that was built against the header before would no longer work.
SONAME := libfreqnorm.so.0
LIBRARY_OBJECTS := $(filter-out $(BUILD)/daemon/%,$(OBJECTS))
# nodelete: the CUDA runtime leaves handlers for the ends of threads and of the process.
LINK_SHARED = $(LINK) -shared -Wl,-soname,$(SONAME),--version-script=library/exports.map,-z,nodelete \
	$(if $(SANITIZE),,-z defs)

all: $(BUILD)/libfreqnorm.so

$(BUILD)/$(SONAME) $(BUILD)/packaged/$(SONAME): $(LIBRARY_OBJECTS) library/exports.map
	@mkdir -p $(@D)
	@$(LINK_SHARED)

$(BUILD)/libfreqnorm.so: $(BUILD)/$(SONAME)
	@ln -sf $(SONAME) $@
