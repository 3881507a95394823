#include "data/folders/walk.h"

#include <dirent.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    PathList folders, links; /* to be searched, the links last */
    FileSet searched;
    PathList *found;
    Notes notes;
    size_t faults;
} Walk;

static bool pass_over(Walk *walk, const char *path, const char *action)
{
    Error fault;
    error_set_errno(&fault, path, action);
    notes_report(walk->notes, &fault);
    walk->faults++;
    return true;
}

/* The list that an entry belongs in, if any. */
static PathList *classify(Walk *walk, const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0) {
        pass_over(walk, path, "open");
        return NULL;
    }
    if (S_ISDIR(status.st_mode)) return &walk->folders;
    /* A broken link is kept, so that the recording is reported as missing. */
    bool broken = S_ISLNK(status.st_mode) && stat(path, &status) != 0;
    if (!broken && S_ISDIR(status.st_mode)) return &walk->links;
    return broken || S_ISREG(status.st_mode) ? walk->found : NULL;
}

static bool add_entry(Walk *walk, const char *folder, const char *name, Error *error)
{
    char *path = text_format(error, "%s%s%s", folder, path_separator(folder), name);
    if (!path) return false;
    PathList *list = classify(walk, path);
    if (list) return path_list_add(list, path, error);
    free(path);
    return true;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

static bool search(Walk *walk, const char *folder, Error *error)
{
    struct stat status;
    if (stat(folder, &status) != 0) return pass_over(walk, folder, "open");
    if (file_set_has(&walk->searched, &status)) return true;
    if (!file_set_add(&walk->searched, &status, error)) return false;

    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_visible, alphasort);
    if (count < 0) return pass_over(walk, folder, "list the folder");
    bool ok = true;
    for (int i = 0; i < count; i++) {
        ok = ok && add_entry(walk, folder, entries[i]->d_name, error);
        free(entries[i]);
    }
    free(entries);
    return ok;
}

/* A link to a folder that holds the root is a loop too, and would bring in the root's neighbours.
 */
static bool exclude_ancestors(Walk *walk, const char *root, Error *error)
{
    char *path = realpath(root, NULL);
    bool ok = true;
    for (char *slash; ok && path && path[1] && (slash = strrchr(path, '/'));) {
        slash[slash == path] = '\0';
        struct stat status;
        ok = stat(path, &status) != 0 || file_set_add(&walk->searched, &status, error);
    }
    free(path);
    return ok;
}

static int compare_paths(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool walk_files(const char *root, PathList *found, Notes notes, size_t *faults, Error *error)
{
    Walk walk = {.found = found, .notes = notes};
    size_t first = found->count, next_folder = 0, next_link = 0;
    bool ok = exclude_ancestors(&walk, root, error) && search(&walk, root, error);
    while (ok && (next_folder < walk.folders.count || next_link < walk.links.count)) {
        const char *folder = next_folder < walk.folders.count ? walk.folders.items[next_folder++]
                                                              : walk.links.items[next_link++];
        ok = search(&walk, folder, error);
    }
    if (found->count > first) {
        qsort(found->items + first, found->count - first, sizeof *found->items, compare_paths);
    }
    *faults += walk.faults;
    path_list_free(&walk.folders);
    path_list_free(&walk.links);
    file_set_free(&walk.searched);
    return ok;
}
