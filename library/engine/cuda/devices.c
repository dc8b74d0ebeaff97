/* Tells a machine with no GPU from one whose GPU is broken. */
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

#include "engine/cuda/cuda_engine.h"

static bool has_device_node()
{
    glob_t nodes;
    bool found = glob("/dev/nvidia[0-9]*", GLOB_NOSORT, nullptr, &nodes) == 0;

    globfree(&nodes);
    return found;
}

/* A PCI device of NVIDIA's (vendor 10DE) that is a display controller (base class 03). */
static bool has_card_on_bus()
{
    glob_t aliases;
    bool found = false;

    if (glob("/sys/bus/pci/devices/*/modalias", GLOB_NOSORT, nullptr, &aliases) != 0)
        return false;
    for (size_t i = 0; i < aliases.gl_pathc && !found; i++) {
        FILE *file = fopen(aliases.gl_pathv[i], "re");
        char alias[128];

        if (file) {
            found = fgets(alias, sizeof alias, file) && fnmatch("pci:v000010DE*bc03*", alias, 0) == 0;
            fclose(file);
        }
    }
    globfree(&aliases);
    return found;
}

bool cuda_count_devices(int *count, struct error *err)
{
    cudaError_t status = cudaGetDeviceCount(count);
    int driver_version = 0;

    if (status == cudaSuccess)
        return true;
    *count = 0;
    cudaDriverGetVersion(&driver_version);

    /* A container that is given no GPU still sees the host's in /sys, but it has no driver library. */
    bool hidden = status == cudaErrorNoDevice && getenv("CUDA_VISIBLE_DEVICES");
    bool has_driver = driver_version > 0 && status != cudaErrorStubLibrary;
    bool expected = has_device_node() || (has_driver && has_card_on_bus());

    if (expected && !hidden)
        return fail(
            err, ERR_DEVICE_FAILED,
            "this machine has an NVIDIA GPU, but CUDA says: %s. Check nvidia-smi, or start with --engine cpu",
            cudaGetErrorString(status));
    return true;
}

struct device_switch cuda_device_switch()
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    struct device_switch calls = {};

    if (driver) {
        calls = (struct device_switch){ dlsym(driver, "cuCtxGetCurrent"), dlsym(driver, "cuCtxSetCurrent") };
        dlclose(driver); /* the runtime keeps it open */
    }
    return calls;
}
