# make install, make uninstall and make deb.
#
#   PREFIX=/usr/local   where the files will be used
#   LIBDIR=PREFIX/lib   where the library goes
#   SYSCONFDIR=/etc     where the settings go; PREFIX/etc for a PREFIX outside /usr
#   DESTDIR=dir         put in front of every path, to stage an installation

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
SYSCONFDIR ?= $(if $(filter /usr /usr/%,$(PREFIX)),/etc,$(PREFIX)/etc)

PROGRAMS := $(BUILD)/freqnormd $(BUILD)/freqnorm-batch
PACKAGED_PROGRAMS := $(PROGRAMS:$(BUILD)/%=$(BUILD)/packaged/%)
UNITS := $(wildcard systemd/*.service systemd/*.socket)
DOCUMENTS = LICENSE $(wildcard *.md) $(shell find docs config -type f)
BIN_DIR = $(DESTDIR)$(PREFIX)/bin
LIB_DIR = $(DESTDIR)$(LIBDIR)
HEADER_FILE = $(DESTDIR)$(PREFIX)/include/freqnorm.h
MAN_DIR = $(DESTDIR)$(PREFIX)/share/man/man1
DOC_DIR = $(DESTDIR)$(PREFIX)/share/doc/freqnorm
UNIT_DIR = $(DESTDIR)$(PREFIX)/lib/systemd/system
SETTINGS_FILE = $(DESTDIR)$(SYSCONFDIR)/freqnorm/freqnormd.json

# Units and man pages are written with the paths of the package. This installs one with those of PREFIX.
INSTALL_RELOCATED = install -Dm644 $(1) $(2); sed -i \
	-e 's|/usr/bin/freqnorm|$(PREFIX)/bin/freqnorm|g' \
	-e 's|/usr/share/doc/freqnorm|$(PREFIX)/share/doc/freqnorm|g' \
	-e 's|\([ =:]\)/etc/freqnorm|\1$(SYSCONFDIR)/freqnorm|g' $(2)

# sudo has another PATH. If nvcc is not on it, make would quietly rebuild and install a program with no GPU engine.
ifeq ($(filter install,$(MAKECMDGOALS)) $(origin CUDA) $(CUDA),install file 0)
ifneq ($(wildcard $(BUILD)/kernels/cuda),)
$(error $(BUILD) was built with CUDA, but nvcc is not found now; give NVCC=/path/to/nvcc, or CUDA=0 to do without)
endif
endif

.PHONY: install uninstall deb

$(BUILD)/man/freqnormd.1: $(BUILD)/freqnormd
$(BUILD)/man/freqnorm-batch.1: $(BUILD)/freqnorm-batch
$(BUILD)/man/%.1: packaging/man/%.1.in packaging/man/from-help.awk $(OPTIONS)
	@mkdir -p $(@D)
	$(filter %/$*,$(PROGRAMS)) --help >$@.help
	awk -v version=$(VERSION) -f packaging/man/from-help.awk $@.help $< >$@

MAN_PAGES := $(patsubst %,$(BUILD)/man/%.1,$(notdir $(PROGRAMS)))

install: $(PROGRAMS) $(MAN_PAGES) $(BUILD)/$(SONAME)
	install -Dm755 -t '$(BIN_DIR)' $(PROGRAMS)
	install -Dm644 -t '$(LIB_DIR)' $(BUILD)/$(SONAME)
	ln -sf $(SONAME) '$(LIB_DIR)/libfreqnorm.so'
	install -Dm644 library/freqnorm.h '$(HEADER_FILE)'
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@LIBDIR@|$(LIBDIR)|; s|@VERSION@|$(VERSION)|' packaging/freqnorm.pc.in | \
		install -Dm644 /dev/stdin '$(LIB_DIR)/pkgconfig/freqnorm.pc'
	@set -e; for file in $(MAN_PAGES); do $(call INSTALL_RELOCATED,$$file,'$(MAN_DIR)'/$${file##*/}); done
	@set -e; for file in $(UNITS); do $(call INSTALL_RELOCATED,$$file,'$(UNIT_DIR)'/$${file##*/}); done
	@set -e; for file in $(DOCUMENTS); do install -Dm644 $$file '$(DOC_DIR)'/$$file; done
	test -e '$(SETTINGS_FILE)' || install -Dm644 config/freqnormd.json '$(SETTINGS_FILE)'

# Settings that differ from the shipped ones stay.
uninstall:
	rm -f $(addprefix '$(BIN_DIR)'/,$(notdir $(PROGRAMS))) $(addprefix '$(MAN_DIR)'/,$(notdir $(MAN_PAGES)))
	rm -f $(addprefix '$(UNIT_DIR)'/,$(notdir $(UNITS)))
	rm -f $(addprefix '$(LIB_DIR)'/,$(SONAME) libfreqnorm.so pkgconfig/freqnorm.pc) '$(HEADER_FILE)'
	rm -rf '$(DOC_DIR)'
	@! cmp -s config/freqnormd.json '$(SETTINGS_FILE)' || rm '$(SETTINGS_FILE)'
	@folder=$$(dirname '$(SETTINGS_FILE)'); [ ! -d "$$folder" ] || rmdir "$$folder" 2>/dev/null || echo "kept $$folder"

DEB_LIBDIR = /usr/lib/$(shell dpkg-architecture --query DEB_BUILD_MULTIARCH 2>/dev/null)
DEB_STAGE = $(abspath $(BUILD))/deb/debian/freqnorm
# A package goes to other machines, where anybody might own the folder that has the toolkit here.
$(PACKAGED_PROGRAMS) $(BUILD)/packaged/$(SONAME): private CUFFT_FOLDERS = $(USUAL_CUFFT_FOLDER)
$(BUILD)/packaged/freqnormd: $(MAIN_OBJECT) $(ARCHIVE)
	@mkdir -p $(@D)
	@$(LINK)

deb: $(PROGRAMS) $(MAN_PAGES) $(BUILD)/$(SONAME) $(PACKAGED_PROGRAMS) $(BUILD)/packaged/$(SONAME)
	rm -rf $(BUILD)/deb
	$(MAKE) --no-print-directory install DESTDIR='$(DEB_STAGE)' PREFIX=/usr LIBDIR=$(DEB_LIBDIR) SYSCONFDIR=/etc
	install $(PACKAGED_PROGRAMS) '$(DEB_STAGE)/usr/bin'
	install -m644 $(BUILD)/packaged/$(SONAME) '$(DEB_STAGE)$(DEB_LIBDIR)'
	packaging/deb/build.sh '$(DEB_STAGE)' $(VERSION) $(BUILD)
