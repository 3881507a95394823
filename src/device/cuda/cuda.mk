# `make cuda` builds the CUDA device as a plug-in; see docs/gpu.md.

NVCC ?= nvcc
# Code for sm_X0 runs on every GPU of that generation. Later ones compile the last's PTX, which
# needs a driver as new as the toolkit.
CUDA_ARCH ?= $(shell $(NVCC) --list-gpu-code 2>/dev/null | grep -Ex 'sm_([89]|[1-9][0-9])0' | sort -V)
cuda_codes = $(foreach code,$(CUDA_ARCH),-gencode arch=$(code:sm_%=compute_%),code=$(code)) \
	$(foreach last,$(lastword $(CUDA_ARCH:sm_%=compute_%)),-gencode arch=$(last),code=$(last))
cuda_plugin := $(BUILD)/libasr-cuda.so
cuda_sources := $(sort $(shell find src/device/cuda -name "*.cu"))
cuda_unit := $(BUILD)/generated/cuda.cu
cuda_home = $(abspath $(dir $(realpath $(shell command -v $(NVCC))))..)

.PHONY: cuda

cuda: $(cuda_plugin)

# One unit, since nvcc spends most of a small file's time on CUDA's own headers.
$(cuda_unit): $(cuda_sources)
	@mkdir -p $(@D)
	@printf '#include "%s"\n' $(cuda_sources:src/%=%) >$@

# C++ warns of the fields that a designated initialiser leaves at zero.
$(cuda_plugin): $(cuda_unit)
	@command -v $(NVCC) >/dev/null || \
		{ echo "$(NVCC) was not found; install the CUDA toolkit, or set NVCC" >&2; exit 1; }
	@$(NVCC) --version | grep -Eq 'release (1[2-9]|[2-9][0-9])\.' || \
		{ echo "$(NVCC) is too old; the plug-in needs CUDA 12 or later" >&2; exit 1; }
	@mkdir -p $(BUILD)/objects
	$(NVCC) -std=c++20 -O2 -lineinfo $(cuda_codes) --threads 0 -Isrc/include -Isrc -shared \
		-Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers \
		$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) $(NVCCFLAGS) \
		-MMD -MP -MT $@ -MF $(BUILD)/objects/cuda.d $< -lcublas \
		-Xlinker --no-undefined,--exclude-libs,ALL,-rpath,$(cuda_home)/lib64 -o $@
