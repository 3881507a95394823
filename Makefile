# `make` builds; the README describes the other targets.

BUILD ?= build
CFLAGS ?= -O2 -g
PACKAGES = sndfile libmpg123 soxr fftw3f openblas jansson libpcre2-8 libutf8proc libcurl libcrypto zlib
TEST_PACKAGES = cmocka libmicrohttpd

# Asked for when first needed, since `make demo` and `make test` install the packages first.
package_cflags = $(eval package_cflags := $(patsubst -I%,-isystem %, \
	$(shell pkg-config --cflags $(PACKAGES))))$(package_cflags)
libraries = $(shell pkg-config --libs $(PACKAGES)) -lcsv -lm -pthread

# Contraction is off so that a compiler's choice of fused multiply-adds cannot change results.
LANGUAGE = -std=c11 -D_GNU_SOURCE -Isrc/include -Isrc -I. $(package_cflags) $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(WERROR),-Werror)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed

sources := $(sort $(shell find src frontend models -name '*.c'))
objects_of = $(1:%.c=$(BUILD)/objects/%.o)
library_objects := $(call objects_of,$(filter-out src/cli/%,$(sources)))
cli_objects := $(call objects_of,$(filter src/cli/%,$(sources)))

.PHONY: all clean
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/asr

$(BUILD)/objects/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(BUILD)/internal.a: $(library_objects) $(filter-out %/main.o,$(cli_objects))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/asr: $(BUILD)/objects/src/cli/main.o $(BUILD)/internal.a
	$(LINK) $^ $(libraries) -o $@

clean:
	rm -rf $(BUILD)

include tests/tests.mk tests/fuzz/fuzz.mk tests/lint/lint.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
