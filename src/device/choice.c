#include "device/choice.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "base/own_folder.h"
#include "device/plugin.h"

#define PLUGIN_FILE "libasr-cuda.so"
#define PLUGIN_VARIABLE "ASR_CUDA_PLUGIN"

/* Beside the library or the program that holds this code, or in ../lib from there. Otherwise it is
 * left to the dynamic loader's search. */
static void locate_plugin(char path[PATH_MAX])
{
    if (!own_folder_holds(PLUGIN_FILE, path) && !own_folder_holds("../lib/" PLUGIN_FILE, path))
        snprintf(path, PATH_MAX, PLUGIN_FILE);
}

/* The loader's message begins with the file that it could not load. */
static void explain_loading(const char *path, bool was_named, Error *error)
{
    const char *reason = dlerror();
    bool absent = reason && strncmp(reason, path, strlen(path)) == 0 && !path_exists(path);
    if (absent && was_named) {
        error_set(error, ASR_ERROR_DEVICE, "the plug-in %s (from " PLUGIN_VARIABLE ") is missing",
                  path);
    } else if (absent) {
        error_set(error, ASR_ERROR_DEVICE,
                  "the plug-in " PLUGIN_FILE " is missing; build it with 'make cuda', or give its "
                  "path in " PLUGIN_VARIABLE);
    } else if (reason && strncmp(reason, "libcu", strlen("libcu")) == 0) {
        error_set(error, ASR_ERROR_DEVICE,
                  "CUDA's runtime library %.*s is missing; install it, or add its folder to "
                  "LD_LIBRARY_PATH",
                  (int)strcspn(reason, ":"), reason);
    } else {
        error_set(error, ASR_ERROR_DEVICE, "the plug-in does not load: %s", reason ? reason : path);
    }
}

/* It stays loaded, since CUDA's threads outlive its devices. */
static const Plugin *load_plugin(Error *error)
{
    char found[PATH_MAX];
    const char *named = secure_getenv(PLUGIN_VARIABLE), *path = named && *named ? named : found;
    if (path == found) locate_plugin(found);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        explain_loading(path, path != found, error);
        return NULL;
    }
    const Plugin *plugin = dlsym(library, "asr_device_plugin");
    if (plugin && plugin->layout == PLUGIN_LAYOUT && strcmp(plugin->version, ASR_VERSION) == 0)
        return plugin;
    error_set(error, ASR_ERROR_DEVICE,
              "%s is not the plug-in of this version of asr; build it again with 'make cuda'",
              path);
    return NULL;
}

static int rank_on_this_machine(void)
{
    static const char *const variables[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "SLURM_LOCALID"};
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *rank = getenv(variables[i]);
        if (rank) return (int)(strtoul(rank, NULL, 10) % INT_MAX);
    }
    return 0;
}

Device *device_open(DeviceChoice choice, Error *error)
{
    if (choice.kind == DEVICE_CPU) return cpu_device_create(choice.threads, error);
    const Plugin *plugin = load_plugin(error);
    Device *device = plugin ? plugin->open(rank_on_this_machine(), error) : NULL;
    if (!device) {
        error_prefix(error, "device cuda");
        return NULL;
    }
    device->exact = choice.exact;
    device->remedy = choice.remedy;
    return device;
}

bool device_probe(int kind, Error *error)
{
    if (kind == DEVICE_CPU) return true;
    Device *device = device_open((DeviceChoice){.kind = kind}, error);
    bool ok = device;
    device_free(device);
    return ok;
}
