#include "base/own_folder.h"

#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"

static const char in_this_code = 1;

/* The first object is the program, whose name the loader may not know. */
static int find_own_object(struct dl_phdr_info *object, size_t size, void *found)
{
    (void)size;
    const char **name = found;
    *name = *name ? object->dlpi_name : "/proc/self/exe";
    uintptr_t own = (uintptr_t)&in_this_code - object->dlpi_addr;
    for (int i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *part = &object->dlpi_phdr[i];
        if (part->p_type == PT_LOAD && own - part->p_vaddr < part->p_memsz) return 1;
    }
    return 0;
}

bool own_folder_holds(const char *name, char path[PATH_MAX])
{
    char own[PATH_MAX];
    const char *object = NULL;
    if (!dl_iterate_phdr(find_own_object, &object) || !realpath(object, own)) return false;
    int folder = (int)(strrchr(own, '/') - own);
    return snprintf(path, PATH_MAX, "%.*s/%s", folder, own, name) < PATH_MAX && path_exists(path);
}
