#include "kernels/kernels.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

static bool refuse_cap(const char *cap, Error *error)
{
    Buffer names = {0};
    for (const KernelLevel *const *level = kernel_levels; *level; level++) {
        buffer_printf(&names, "%s%s", names.size ? "|" : "", (*level)->name);
    }
    error_set(error, ASR_ERROR_USAGE, "ASR_ISA: '%s' is not one of %s", cap, buffer_text(&names));
    buffer_free(&names);
    return false;
}

bool kernels_init(Kernels *kernels, Error *error)
{
    const char *cap = getenv("ASR_ISA");
    for (const KernelLevel *const *level = kernel_levels; *level; level++) {
        if ((*level)->supported()) {
            (*level)->install(kernels);
            kernels->name = (*level)->name;
        }
        if (cap && strcmp(cap, (*level)->name) == 0) return true;
    }
    return !cap || !*cap || refuse_cap(cap, error);
}
