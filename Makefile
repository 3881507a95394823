# `make` builds; the README describes the other targets.

BUILD ?= build
CFLAGS ?= -O3 -g
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

VERSION := $(shell sed -n 's/^.define ASR_VERSION "\(.*\)"/\1/p' src/include/asr.h)
SONAME := libasr.so.$(firstword $(subst ., ,$(VERSION)))
PACKAGES := $(shell recipes/packages.sh modules build)
TEST_PACKAGES := $(shell recipes/packages.sh modules test)

# Asked for when first needed, since `make demo` and `make test` install the packages first.
package_cflags = $(eval package_cflags := $(patsubst -I%,-isystem %, \
	$(shell pkg-config --cflags $(PACKAGES))))$(package_cflags)
libraries = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lm -pthread

# Contraction is off so that a compiler's choice of fused multiply-adds cannot change results.
LANGUAGE = -std=c11 -D_GNU_SOURCE -Isrc/include -Isrc -I. $(package_cflags) $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(WERROR),-Werror)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno \
	$(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

sources := $(sort $(shell find src frontend models -name '*.c'))
objects_of = $(1:%.c=$(BUILD)/objects/%.o)
library_objects := $(call objects_of,$(filter-out src/cli/%,$(sources)))
cli_objects := $(call objects_of,$(filter src/cli/%,$(sources)))

.PHONY: all demo test install uninstall clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/asr $(BUILD)/libasr.so

$(BUILD)/packages-found: recipes/packages.sh
	@recipes/packages.sh check build
	@mkdir -p $(@D)
	@touch $@

$(BUILD)/objects/%.o: %.c | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(call objects_of,models/presets.c): $(wildcard models/presets/*.ini)

$(call objects_of,models/detector/detector.c): models/detector/weights.f32

$(BUILD)/internal.a: $(library_objects) $(filter-out %/main.o,$(cli_objects))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/asr: $(BUILD)/objects/src/cli/main.o $(BUILD)/internal.a
	$(LINK) $^ $(libraries) -o $@

$(BUILD)/train-detector: $(call objects_of,$(wildcard recipes/speech-detector/*.c)) $(BUILD)/internal.a
	$(LINK) $^ $(libraries) -o $@

$(BUILD)/$(SONAME): $(library_objects)
	$(LINK) -shared -Wl,-soname,$(SONAME),--gc-sections $^ $(libraries) -o $@

$(BUILD)/libasr.so: $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# Every core, unless the caller chose a number of jobs.
all_cores = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

# As it was typed, so that a dollar sign in a file's name survives.
override AUDIO := $(value AUDIO)
export AUDIO

demo:
	@recipes/packages.sh install build demo
	@echo "Building $(BUILD)/asr" >&2
	@$(MAKE) -s $(all_cores) all
	@recipes/demo.sh $(BUILD)

test:
	@recipes/packages.sh install build test $(cross_group)
	@$(MAKE) -s $(all_cores) check

install: all
	install -D -m 755 $(BUILD)/asr "$(DESTDIR)$(BINDIR)/asr"
	install -D -m 644 src/include/asr.h "$(DESTDIR)$(INCLUDEDIR)/asr.h"
	install -D -m 644 $(BUILD)/$(SONAME) "$(DESTDIR)$(LIBDIR)/$(SONAME)"
	ln -sf $(SONAME) "$(DESTDIR)$(LIBDIR)/libasr.so"
	printf '%s\n' 'libdir=$(LIBDIR)' 'includedir=$(INCLUDEDIR)' '' 'Name: asr' \
		'Description: Speech to text' 'Version: $(VERSION)' 'Libs: -L"$${libdir}" -lasr' \
		'Cflags: -I"$${includedir}"' | \
		install -D -m 644 /dev/stdin "$(DESTDIR)$(LIBDIR)/pkgconfig/asr.pc"
	@[ -n "$(DESTDIR)" ] || [ "$$(id -u)" != 0 ] || ldconfig

uninstall:
	rm -f "$(DESTDIR)$(BINDIR)/asr" "$(DESTDIR)$(INCLUDEDIR)/asr.h" \
		"$(DESTDIR)$(LIBDIR)/$(SONAME)" "$(DESTDIR)$(LIBDIR)/libasr.so" \
		"$(DESTDIR)$(LIBDIR)/pkgconfig/asr.pc"

clean:
	rm -rf $(BUILD)

include tests/tests.mk tests/bench/bench.mk tests/fuzz/fuzz.mk tests/lint/lint.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
