# The CUDA device's source, built for the host as a plug-in, and `make test-gpu`; see docs/gpu.md.

shim := $(BUILD)/tests/device/libasr-shim.so
shim_unit := $(BUILD)/objects/shim/cuda.o
SHIM_FLAGS = -x c -Itests/device/shim -fno-strict-aliasing
device_tests := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/device/test_*.c))
gpu_tests := $(filter-out %/test_failures %/test_shim,$(device_tests))
GPU_PLUGIN ?= $(cuda_plugin)
GPU_SHAPES ?= base turbo parakeet

.PHONY: test-gpu tidy-cuda

$(shim_unit): $(cuda_unit) | $(BUILD)/packages-found
	@mkdir -p $(@D)
	$(COMPILE) -O1 $(SHIM_FLAGS) -MMD -MP -c $< -o $@

$(shim): $(shim_unit) $(call objects_of,$(wildcard tests/device/shim/*.c))
	@mkdir -p $(@D)
	$(LINK) -shared $^ -lm -o $@

# Its loops are most of these tests' time.
$(call objects_of,$(wildcard tests/device/shim/*.c)): override CFLAGS += -O3

$(device_tests): | $(shim)
$(BUILD)/tests/device/test_failures: | $(BUILD)/asr-mpi
$(BUILD)/tests/device/test_shim: $(call objects_of,$(wildcard tests/device/shim/*.c))

$(BUILD)/bench/device_steps: $(call objects_of,tests/bench/device_steps.c tests/support/synthetic.c) \
		$(BUILD)/internal.a
	@mkdir -p $(@D)
	$(LINK) $^ $(libraries) -o $@

test-gpu:
	@recipes/packages.sh install build gpu
	@$(MAKE) -s $(all_cores) $(GPU_PLUGIN) $(BUILD)/asr $(gpu_tests) $(BUILD)/bench/device_steps
	@ASR_PROGRAM=$(abspath $(BUILD)/asr) ASR_TEST_GPU=$(abspath $(GPU_PLUGIN)) TEST_JOBS=1 \
		tests/run.sh $(gpu_tests)
	@ASR_CUDA_PLUGIN=$(abspath $(GPU_PLUGIN)) $(BUILD)/bench/device_steps $(GPU_SHAPES)
	@python='$(or $(PYTHON),python3)'; \
	if "$$python" -c 'import torch, transformers; assert torch.cuda.is_available()' 2>/dev/null; \
	then "$$python" tests/bench/run_pytorch_shapes.py $(GPU_SHAPES); \
	else echo 'For the same in PyTorch, set PYTHON to one that has transformers and CUDA.'; fi

tidy-cuda: $(cuda_unit)
	@clang-tidy --quiet --config-file=.clang-tidy $< -- $(SHIM_FLAGS) $(LANGUAGE) $(WARNINGS) \
		-fno-caret-diagnostics

lint-c: $(if $(filter %.cu,$(c_files)),tidy-cuda)
