# How the kernels are compiled for the CPU and for the GPU.

# Without errno, traps and jump threading (which turns selects back into branches) the loops vectorise.
# -ffast-math would add nothing, and would break the tests for Inf.
$(BUILD)/kernels/cpu/%.o: ALL_CFLAGS += $(if $(SANITIZE),,-O3) -fno-math-errno -fno-trapping-math \
	$(if $(findstring clang,$(CC)),,-fno-thread-jumps)

ifeq ($(CUDA),1)
CUDA_HOME := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_KNOWN_ARCHS := $(shell $(NVCC) --list-gpu-arch | sed 's/compute_//' | sort -n)
# Machine code for Ampere, Ada, Hopper and this machine's cards. Others compile the PTX of the oldest at first use.
CUDA_LOCAL_ARCHS = $(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null))
CUDA_CODE := $(foreach arch,$(or $(CUDA_ARCHS),$(filter 80 90 $(CUDA_LOCAL_ARCHS),$(CUDA_KNOWN_ARCHS))),\
	-gencode arch=compute_$(arch),code=sm_$(arch))
ifndef CUDA_ARCHS
CUDA_CODE += -gencode arch=compute_$(firstword $(CUDA_KNOWN_ARCHS)),code=compute_$(firstword $(CUDA_KNOWN_ARCHS))
endif
# --fmad=false: see mul_add().
NVCC_FLAGS = -std=c++20 -O3 --fmad=false -I. $(CUDA_CODE) --threads 0 -Xcompiler -Wall,-Wextra,-Wno-unused-parameter \
	$(if $(WERROR),-Werror all-warnings -Xcompiler -Werror)
LIBRARY_FLAGS += $(patsubst %,-isystem %,$(filter-out /usr/include,$(CUDA_HOME)/include))
# The runtime is static and cuFFT is opened when first needed, so the program starts without either installed.
CUDA_LIBS := -L$(CUDA_HOME)/lib64 -Wl,-rpath,$(CUDA_HOME)/lib64 -lcudart_static -lstdc++ -lrt

$(BUILD)/%.cu.o: %.cu $(OPTIONS)
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<
endif
