# Builds of compare_levels for the kernel tests: native, and on x86-64 also with every x86 level
# emulated by SIMDe, and for Arm. The sanitizer build needs only the first.

harness := $(BUILD)/tests/kernels/compare_levels
harness_sources := tests/kernels/compare_levels.c tests/kernels/emulate_amx.c \
	$(filter-out src/kernels/kernels.c src/kernels/scalar/%,$(filter src/kernels/%,$(sources)))
cross_group := $(and $(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)), \
	$(if $(findstring -fsanitize,$(CFLAGS)),,cross))
# Not CFLAGS, which are for this machine.
HARNESS_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc/include -Isrc -I. $(WARNINGS) -ffp-contract=off \
	-fno-math-errno -MMD -MP
ARM_CC ?= aarch64-linux-gnu-gcc

ifeq ($(cross_group),)
test_sources := $(filter-out tests/kernels/test_emulated_levels.c,$(test_sources))
endif

$(harness): $(call objects_of,tests/kernels/emulate_amx.c)
$(BUILD)/tests/kernels/test_levels: | $(harness)
$(BUILD)/tests/kernels/test_emulated_levels: | $(harness)-simde $(harness)-arm

$(BUILD)/cross-packages-found: recipes/packages.sh
	@recipes/packages.sh check cross
	@mkdir -p $(@D)
	@touch $@

# SIMDe passes wide vectors without their registers, and asks for loops that -O1 does not vectorise.
$(BUILD)/objects/simde/src/kernels/x86/%.o: SHIM = -include tests/kernels/emulate_x86.h \
	-Wno-psabi $(if $(findstring clang,$(shell $(CC) --version)),-Wno-pass-failed)

$(BUILD)/objects/simde/%.o: %.c | $(BUILD)/cross-packages-found
	@mkdir -p $(@D)
	$(CC) $(HARNESS_FLAGS) $(CPPFLAGS) -O1 -DASR_EMULATE $(SHIM) -c $< -o $@

$(BUILD)/objects/arm/%.o: %.c | $(BUILD)/cross-packages-found
	@mkdir -p $(@D)
	$(ARM_CC) $(HARNESS_FLAGS) -O3 -c $< -o $@

$(harness)-simde: $(harness_sources:%.c=$(BUILD)/objects/simde/%.o)
	@mkdir -p $(@D)
	$(CC) $^ -lm -o $@

$(harness)-arm: $(harness_sources:%.c=$(BUILD)/objects/arm/%.o)
	@mkdir -p $(@D)
	$(ARM_CC) -static $^ -lm -o $@
