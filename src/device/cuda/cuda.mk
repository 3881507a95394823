# `make cuda` builds the CUDA device as a plug-in; see docs/gpu.md.

NVCC ?= nvcc
CUDA_ARCH ?= sm_80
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
	@mkdir -p $(BUILD)/objects
	$(NVCC) -std=c++20 -O2 -lineinfo -arch=$(CUDA_ARCH) -Isrc/include -Isrc -shared \
		-Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra,-Wno-missing-field-initializers \
		$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror) $(NVCCFLAGS) \
		-MMD -MP -MT $@ -MF $(BUILD)/objects/cuda.d $< -lcublas \
		-Xlinker --no-undefined,--exclude-libs,ALL,-rpath,$(cuda_home)/lib64 -o $@
