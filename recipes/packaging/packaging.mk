# `make install`, `uninstall`, `deb`, `wheel` and `dist`; see docs/install.md.

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/asr
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d
UNITDIR ?= $(PREFIX)/lib/systemd/system
LDCONFIG ?= ldconfig
DISTDIR ?= $(BUILD)

documents := README.md LICENSE $(wildcard docs/*.md docs/pictures/* recipes/*/README.md)

# Calls $1 with the mode, source and target of every file that is copied.
define for_each_file
$(call $1,755,$(BUILD)/asr,$(BINDIR)/asr)
$(call $1,644,src/include/asr.h,$(INCLUDEDIR)/asr.h)
$(call $1,644,$(BUILD)/$(SHARED_LIBRARY),$(LIBDIR)/$(SHARED_LIBRARY))
$(call $1,644,$(BUILD)/libasr.a,$(LIBDIR)/libasr.a)
$(call $1,644,$(BUILD)/generated/man,$(MANDIR)/man1/asr.1)
$(call $1,644,$(BUILD)/generated/bash,$(BASHDIR)/asr)
$(call $1,644,$(BUILD)/generated/zsh,$(ZSHDIR)/_asr)
$(call $1,644,$(BUILD)/generated/fish,$(FISHDIR)/asr.fish)
$(foreach document,$(documents),@$(call $1,644,$(document),$(DOCDIR)/$(document))
)
endef
copy_file = install -D -m $1 $2 "$(DESTDIR)$3"
remove_file = rm -f "$(DESTDIR)$3"
refresh_loader = [ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || PATH="$$PATH:/sbin" $(LDCONFIG)

# The loader looks in /usr by itself, but on some systems not even in /usr/local.
comma := ,
run_path = $(if $(filter /usr,$(PREFIX)),, -Wl$(comma)-rpath$(comma)"$${libdir}")

.PHONY: install install-cuda uninstall deb dist wheel stage-python

# Requires.private would make even the shared library's users install every dependency's headers.
install: all
	$(call for_each_file,copy_file)
	ln -sf $(SHARED_LIBRARY) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libasr.so"
	printf '%s\n' "libdir=$(LIBDIR)" "includedir=$(INCLUDEDIR)" '' 'Name: asr' \
		'Description: Speech to text' 'Version: $(VERSION)' 'Libs: -L"$${libdir}"$(run_path) -lasr' \
		'Libs.private: $(libraries_of_libasr)' 'Cflags: -I"$${includedir}"' | \
		$(call copy_file,644,/dev/stdin,$(LIBDIR)/pkgconfig/asr.pc)
	sed 's,/usr/local/bin,$(BINDIR),' recipes/packaging/asr.service | \
		$(call copy_file,644,/dev/stdin,$(UNITDIR)/asr.service)
	@$(refresh_loader)

install-cuda: $(cuda_plugin)
	$(call copy_file,644,$<,$(LIBDIR)/$(<F))
	@$(refresh_loader)

uninstall:
	$(call for_each_file,remove_file)
	rm -f "$(DESTDIR)$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)/libasr.so" \
		"$(DESTDIR)$(LIBDIR)/pkgconfig/asr.pc" "$(DESTDIR)$(LIBDIR)/$(notdir $(cuda_plugin))" \
		"$(DESTDIR)$(UNITDIR)/asr.service"
	[ ! -d "$(DESTDIR)$(DOCDIR)" ] || find "$(DESTDIR)$(DOCDIR)" -type d -empty -delete
	@$(refresh_loader)

deb:
	@recipes/packages.sh install build deb
	@$(MAKE) -s $(all_cores) all
	@MAKE='$(MAKE)' recipes/packaging/deb.sh $(VERSION) "$(DISTDIR)"

wheel:
	@recipes/packages.sh install build wheel
	@$(MAKE) -s $(all_cores) all
	@BUILD='$(BUILD)' recipes/packaging/wheel.sh $(BUILD)/wheel-tools "$(DISTDIR)"

# What the Python package has besides its source. The tables are those of src/text/chinese.c.
opencc_data = $(shell pkg-config --variable=prefix opencc)/share/opencc
opencc_tables = t2s.json s2tw.json
stage-python: $(BUILD)/asr $(BUILD)/$(SHARED_LIBRARY)
	install -D -s $(BUILD)/asr "$(STAGE)/asr"
	install -s $(BUILD)/$(SHARED_LIBRARY) "$(STAGE)/libasr.so"
	cd $(opencc_data) && install -D -m 644 -t "$(STAGE)/opencc" $(opencc_tables) \
		$$(grep -ho '[A-Za-z_]*\.ocd2' $(opencc_tables) | sort -u)

dist:
	@recipes/packaging/dist.sh "$(DISTDIR)"
