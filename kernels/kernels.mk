# How the kernels are compiled for the CPU and for the GPU.

# Without errno, traps and jump threading (which turns selects back into branches) the loops vectorise.
# -ffast-math would add nothing, and would break the tests for Inf. Full debug information would take half as
# long again to compile.
$(BUILD)/kernels/cpu/%.o: ALL_CFLAGS += $(if $(SANITIZE),,-O3 $(if $(filter -g,$(CFLAGS)),-g1)) -fno-math-errno -fno-trapping-math \
	$(if $(CC_IS_CLANG),,-fno-thread-jumps)

ifeq ($(CUDA),1)
ASK_NVCC := $(or $(NVCC),false)
CUDA_VERSION := $(shell $(ASK_NVCC) --version 2>/dev/null | sed -n 's/.*release \([0-9.]*\).*/\1/p')
CUDA_IS_USABLE := $(shell printf '12.9\n$(CUDA_VERSION)\n' | sort --version-sort --check=quiet && echo 1)
# nvcc knows where its toolkit is, however that is laid out and whatever script stands in front of it.
CUDA_FOLDERS := $(subst ",,$(shell $(ASK_NVCC) --dryrun -E -x cu /dev/null 2>&1 | grep -E '^.. (INCLUDES|LIBRARIES)='))
CUDA_INCLUDE := $(realpath $(patsubst INCLUDES=-I%,%,$(filter INCLUDES=-I%,$(CUDA_FOLDERS))))
CUDA_LIB := $(realpath $(patsubst -L%,%,$(filter-out %/stubs,$(filter -L%,$(CUDA_FOLDERS)))))

CUDA_KNOWN_ARCHS := $(patsubst compute_%,%,$(shell $(ASK_NVCC) --list-gpu-arch 2>/dev/null))
CUDA_LOCAL_ARCHS = $(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null))
# Machine code for Ampere, Ada, Hopper and this machine's cards. Others compile PTX at first use: newer ones
# Hopper's, older ones that of Volta or, where the toolkit has dropped it, of Turing.
CUDA_MACHINE_ARCHS := $(or $(CUDA_ARCHS),$(filter 80 90 $(filter-out 5% 6%,$(CUDA_LOCAL_ARCHS)),$(CUDA_KNOWN_ARCHS)))
CUDA_PTX_ARCHS := $(if $(CUDA_ARCHS),,$(or $(filter 70,$(CUDA_KNOWN_ARCHS)),75) 90)
CUDA_CODE := $(foreach arch,$(CUDA_MACHINE_ARCHS),-gencode arch=compute_$(arch),code=sm_$(arch)) \
	$(foreach arch,$(CUDA_PTX_ARCHS),-gencode arch=compute_$(arch),code=compute_$(arch))

# The first g++ that has C++20 and that nvcc does not refuse as too new. Asked once, and only by a recipe.
SYSTEM_CXX := /usr/bin/g++
CUDA_CXX_CANDIDATES := $(or $(NVCC_CCBIN),$(CXX) $(SYSTEM_CXX) g++-15 g++-14 g++-13 g++-12 g++-11)
find_cuda_cxx = $(shell for cxx in $(CUDA_CXX_CANDIDATES); do [ -d $$cxx ] && cxx=$$cxx/g++; \
	echo 'static_assert(__cplusplus >= 202002);' | $$cxx -std=c++20 -fsyntax-only -x c++ - 2>/dev/null && \
	$(NVCC) -ccbin $$cxx -E -x cu /dev/null >/dev/null 2>&1 && command -v $$cxx && exit; done)
CUDA_NEWEST_GCC = $(shell sed -n 's/^.if __GNUC__ > \([0-9]*\).*/\1/p' $(or $(CUDA_INCLUDE),/usr/include)/crt/host_config.h)
CUDA_CXX = $(eval CUDA_CXX := $(or $(find_cuda_cxx),$(error CUDA $(CUDA_VERSION) needs a g++ from 11 to \
	$(CUDA_NEWEST_GCC); install one, such as the package g++-12, or name one with NVCC_CCBIN=)))$(CUDA_CXX)

# --fmad=false: see mul_add().
NVCC_FLAGS = -ccbin $(CUDA_CXX) -std=c++20 -O3 --fmad=false -I. $(CUDA_CODE) -Wno-deprecated-gpu-targets --threads 0 \
	$(SHAREABLE_FLAGS:%=-Xcompiler %) -Xcompiler -Wall,-Wextra,-Wno-unused-parameter $(if $(WERROR),-Werror all-warnings -Xcompiler -Werror)
LIBRARY_FLAGS += $(patsubst %,-isystem %,$(filter-out /usr/include,$(CUDA_INCLUDE)))
# The CUDA and C++ runtimes are static and cuFFT is opened when first needed, so the program starts without any
# of them installed. The loader looks for cuFFT in LD_LIBRARY_PATH, then in CUFFT_FOLDERS, then in its own cache.
USUAL_CUFFT_FOLDER := /usr/local/cuda/lib64
CUFFT_FOLDERS = $(CUDA_LIB) $(USUAL_CUFFT_FOLDER)
CUDA_LIBS = $(CUDA_LIB:%=-L%) -Wl,--enable-new-dtags $(CUFFT_FOLDERS:%=-Wl,-rpath,%) -lcudart_static \
	$(shell $(CUDA_CXX) -print-file-name=libstdc++.a) -lrt

CUDA_OPTIONS := $(CUDA_BUILD)/cuda-options
$(eval $(call remember_options,$(CUDA_OPTIONS),$(NVCC) $(CUDA_VERSION) $(NVCC_CCBIN) $(SHAREABLE_FLAGS) $(WERROR) \
	$(CUDA_MACHINE_ARCHS:%=sm_%) $(CUDA_PTX_ARCHS)))

.PHONY: cuda-host-compiler refuse-cuda
cuda-host-compiler:
	@echo $(CUDA_CXX)

$(OPTIONS) $(CUDA_OPTIONS): | $(if $(CUDA_IS_USABLE),,refuse-cuda)
refuse-cuda:
	$(error The CUDA engine needs CUDA 12.9 or newer, and $(if $(CUDA_VERSION),$(NVCC) is $(CUDA_VERSION),there is \
		no nvcc); give NVCC= another, or CUDA=0 to build for the CPU)

$(CUDA_BUILD)/%.cu.o: %.cu $(CUDA_OPTIONS) | $(OPTIONS)
	@mkdir -p $(@D)
	@echo "NVCC $<"
	@$(NVCC) $(NVCC_FLAGS) -MMD -MP -c -o $@ $<
endif
