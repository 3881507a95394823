# `make` builds; the README describes the other targets.

BUILD ?= build
CFLAGS ?= -O3 -g
OBJCOPY ?= objcopy
NM ?= nm

VERSION := $(shell sed -n 's/^.define ASR_VERSION "\(.*\)"/\1/p' src/include/asr.h)
SONAME := libasr.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_LIBRARY := libasr.so.$(VERSION)
PACKAGES := $(shell recipes/packages.sh modules build)
LIBRARY_PACKAGES := $(filter-out $(shell recipes/packages.sh modules program),$(PACKAGES))
TEST_PACKAGES := $(shell recipes/packages.sh modules test)

# Asked for when first needed, since `make demo` and `make test` install the packages first.
package_cflags = $(eval package_cflags := $(patsubst -I%,-isystem %, \
	$(shell pkg-config --cflags $(PACKAGES))))$(package_cflags)
libraries_of = $(shell pkg-config --libs $1) -lcsv -ldl -lm -pthread
libraries = $(call libraries_of,$(PACKAGES)) -lwslay
libraries_of_libasr = $(call libraries_of,$(LIBRARY_PACKAGES))

# Contraction is off so that a compiler's choice of fused multiply-adds cannot change results.
LANGUAGE = -std=c11 -D_GNU_SOURCE -Isrc/include -Isrc -I. $(package_cflags) $(CPPFLAGS)
WARNINGS = -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla \
	$(if $(WERROR),-Werror)
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden -ffp-contract=off -fno-math-errno \
	$(CFLAGS)
# musl gives a thread this much stack, and otherwise 128 KB.
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,-z,stack-size=8388608

sources := $(filter-out src/comm/mpi.c,$(sort $(shell find src frontend models -name '*.c')))
objects_of = $(1:%.c=$(BUILD)/objects/%.o)
program_sources := $(filter $(addprefix src/,cli/% comm/% edit/% server/% train/%),$(sources))
library_objects := $(call objects_of,$(filter-out $(program_sources),$(sources)))
generated := $(addprefix $(BUILD)/generated/,man bash zsh fish)

.PHONY: all demo test clean forced
.SECONDARY:
.DELETE_ON_ERROR:

all: $(addprefix $(BUILD)/,asr $(SHARED_LIBRARY) libasr.so libasr.a) $(generated)

$(BUILD)/packages-found: recipes/packages.sh
	@recipes/packages.sh check build
	@mkdir -p $(@D)
	@touch $@

$(BUILD)/objects/%.o: %.c | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

$(call objects_of,models/native/presets.c): $(wildcard models/native/presets/*.ini)

$(call objects_of,models/voice/presets.c): $(wildcard models/voice/presets/*.ini)

$(call objects_of,models/vad/vad.c): models/vad/weights.f32

$(call objects_of,$(shell grep -rls --include='*.c' base/embed.h src/server)): \
	$(shell find src/server/page -type f 2>/dev/null)

# A linker takes the first of two definitions in an archive, and says nothing.
$(BUILD)/internal.a: $(library_objects) \
		$(call objects_of,$(filter-out src/cli/main.c,$(program_sources)))
	rm -f $@
	$(AR) qcs $@ $^
	@$(NM) -g $@ | awk '$$2 ~ /^[BDRT]$$/ && $$3 !~ /^__/ && seen[$$3]++ \
		{ print $$3 " is defined in two files; rename one"; failed = 1 } END { exit failed }' >&2

# mpi.o comes before the archive, and so takes the place of alone.o.
mpi_cflags = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags ompi-c))
$(call objects_of,src/comm/mpi.c) tidy/src/comm/mpi.c analyse/src/comm/mpi.c: CPPFLAGS += $(mpi_cflags)
$(call objects_of,src/comm/mpi.c): | $(BUILD)/mpi-packages-found

$(BUILD)/mpi-packages-found: recipes/packages.sh
	@recipes/packages.sh check mpi
	@mkdir -p $(@D)
	@touch $@

$(BUILD)/asr-mpi: $(call objects_of,src/cli/main.c src/comm/mpi.c) $(BUILD)/internal.a
	$(LINK) $^ $(libraries) $(shell pkg-config --libs ompi-c) -o $@

# MPI=1 holds for later commands, such as `make install`, until MPI=0.
MPI ?= $(if $(wildcard $(BUILD)/mpi-is-1),1,0)
mpi_choice := $(BUILD)/mpi-is-$(if $(filter 1,$(MPI)),1,0)
$(mpi_choice): $(if $(wildcard $(mpi_choice)),,forced)
	@mkdir -p $(@D)
	@rm -f $(BUILD)/mpi-is-*
	@touch $@

ifeq ($(MPI),1)
$(BUILD)/asr: $(BUILD)/asr-mpi $(mpi_choice)
	cp -f $< $@
else
$(BUILD)/asr: $(BUILD)/objects/src/cli/main.o $(BUILD)/internal.a $(mpi_choice)
	$(LINK) $(filter-out $(mpi_choice),$^) $(libraries) -o $@
endif

$(BUILD)/train-detector: $(call objects_of,$(wildcard recipes/speech-detector/*.c)) $(BUILD)/internal.a
	$(LINK) $^ $(libraries) -o $@

$(BUILD)/$(SHARED_LIBRARY): $(library_objects)
	$(LINK) -shared -Wl,-soname,$(SONAME),--gc-sections $^ $(libraries_of_libasr) -o $@

$(BUILD)/libasr.so: $(BUILD)/$(SHARED_LIBRARY)
	ln -sf $(SHARED_LIBRARY) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One object, in which every name but the public ones is local and so cannot clash with a user's.
$(BUILD)/libasr.a: $(library_objects)
	$(CC) -r -nostdlib $^ -o $(BUILD)/objects/libasr.o
	$(OBJCOPY) --localize-hidden $(BUILD)/objects/libasr.o
	rm -f $@
	$(AR) qcs $@ $(BUILD)/objects/libasr.o

$(generated): $(BUILD)/generated/%: $(BUILD)/asr
	@mkdir -p $(@D)
	$< --generate $* >$@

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
	@recipes/packages.sh install build test mpi $(cross_group)
	@$(MAKE) -s $(all_cores) check

clean:
	rm -rf $(BUILD)

include src/device/cuda/cuda.mk recipes/packaging/packaging.mk
include tests/tests.mk tests/server/server.mk tests/bench/bench.mk tests/fuzz/fuzz.mk tests/lint/lint.mk
include tests/device/device.mk
-include $(shell find $(BUILD)/objects -name '*.d' 2>/dev/null)
