# Each tests/**/test_*.c is a cmocka program, run from the project's root.
# `make check ONLY=tests/base` runs those under one folder or prefix.

test_sources := $(sort $(shell find tests -name 'test_*.c'))
include tests/kernels/kernels.mk
test_programs := $(filter-out $(EXCEPT),$(patsubst %.c,$(BUILD)/%,$(filter $(ONLY)%,$(test_sources))))
support_objects := $(call objects_of,$(wildcard tests/support/*.c))
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

.PHONY: check check-python sanitize

# The vector kernels keep AddressSanitizer. The other checks force their tiles out of registers, and
# make a transcription twelve times as slow.
ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(call objects_of,$(filter src/kernels/x86/% src/kernels/arm/%,$(sources))): override CFLAGS += \
	-O3 -fno-sanitize=undefined -fno-sanitize-address-use-after-scope
endif

$(BUILD)/support.a: $(support_objects)
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/objects/tests/%.o $(BUILD)/support.a $(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(libraries) $(shell pkg-config --libs $(TEST_PACKAGES)) -o $@

# These run make side by side, so they must find nothing left to build.
$(BUILD)/tests/recipes/test_install $(BUILD)/tests/recipes/test_packages: | all

$(BUILD)/tests/comm/test_ranks: | $(BUILD)/asr-mpi

check: $(BUILD)/asr $(test_programs)
	@ASR_PROGRAM=$(abspath $(BUILD)/asr) ASR_MPI_PROGRAM=$(abspath $(BUILD)/asr-mpi) \
		tests/run.sh $(test_programs)

# Installs the Python package in the active virtual environment, which needs pytest, and tests it.
check-python: all
	BUILD='$(BUILD)' pip install --quiet --disable-pip-version-check --require-virtualenv .
	pytest --quiet

# A finding must not pass for the status 1 that a test expects of bad input.
sanitize: export ASAN_OPTIONS = exitcode=99
sanitize: export UBSAN_OPTIONS = exitcode=99
sanitize:
	$(MAKE) check BUILD=$(BUILD)/sanitize CFLAGS='$(SANITIZE)'
