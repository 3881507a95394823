#include "cli/files/replace.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/text/text_file.h"
#include "cli/command.h"
#include "cli/files/fingerprint.h"

enum { MOST_LINKS = 40 };

char *replace_resolve(const char *path, Error *error)
{
    char *target = text_format(error, "%s", path), link[PATH_MAX];
    ssize_t size = 0;
    for (int i = 0; target && (size = readlink(target, link, sizeof link)) > 0; i++) {
        int folder = *link == '/' ? 0 : (int)(path_name(target) - target);
        char *next =
            i < MOST_LINKS ? text_format(error, "%.*s%.*s", folder, target, (int)size, link) : NULL;
        if (i == MOST_LINKS) error_set(error, ASR_ERROR_FILE, "%s: its links form a loop", path);
        free(target);
        target = next;
    }
    return target;
}

bool replace_check(const char *path, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return true;
    return (status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH) && access(path, W_OK) == 0) ||
           FAIL(error, ASR_ERROR_FILE,
                "%s: write-protected, so it is not replaced; change -o, or allow it with chmod u+w",
                path);
}

/* A link, so that the name never stands empty. Where there are no hard links, it is moved. */
bool replace_back_up(const char *path, Error *error)
{
    for (unsigned number = 1;; number++) {
        char *backup = text_format(error, "%s.~%u~", path, number);
        if (!backup) return false;
        struct stat status;
        bool taken = lstat(backup, &status) == 0, kept = !taken && link(path, backup) == 0;
        taken |= !kept && errno == EEXIST;
        if (!taken && !kept)
            kept = rename(path, backup) == 0 || FAIL_ERRNO(error, path, "keep a backup");
        if (kept) report_notice("%s: the earlier version is kept as %s", path, backup);
        free(backup);
        if (!taken) return kept;
    }
}

bool replace_remove(const char *path, bool force, Error *error)
{
    return !path_exists(path) ||
           (replace_check(path, error) && (force || replace_back_up(path, error)) &&
            (unlink(path) == 0 || errno == ENOENT || FAIL_ERRNO(error, path, "remove")));
}

/* A file that stands where a new one is going. */
typedef struct {
    bool exists, is_read, is_known;
    MappedFile text;
    Provenance provenance; /* zeroed unless it is known */
} Earlier;

static Earlier find_earlier(const char *path)
{
    Error ignored;
    struct stat status;
    Earlier earlier = {.exists = stat(path, &status) == 0 && S_ISREG(status.st_mode)};
    earlier.is_read = earlier.exists && file_map(path, &earlier.text, &ignored);
    earlier.is_known = earlier.is_read && provenance_load(path, &earlier.provenance);
    return earlier;
}

static bool begins_with(const MappedFile *text, const Earlier *earlier)
{
    size_t size = earlier->text.size;
    return earlier->is_read && size <= text->size &&
           (!size || memcmp(text->data, earlier->text.data, size) == 0);
}

static bool begins_as_written(const MappedFile *text, const Earlier *earlier)
{
    const Provenance *written = &earlier->provenance;
    return earlier->is_known && written->text_size <= text->size &&
           fingerprint_bytes(0, text->data, written->text_size) == written->text_hash;
}

static bool is_unedited(const Earlier *earlier)
{
    return earlier->text.size == earlier->provenance.text_size &&
           begins_as_written(&earlier->text, earlier);
}

/* What came through a pipe cannot be transcribed again, so nothing later takes its place. */
static bool is_superseded(const Earlier *partial, const MappedFile *text, const Provenance *now)
{
    const Provenance *then = &partial->provenance;
    bool same_input = then->place == now->place || then->stamp == now->stamp;
    return begins_with(text, partial) ||
           (is_unedited(partial) && same_input && then->stamp && now->stamp);
}

static size_t without_last_breaks(const char *text, size_t size)
{
    while (size && (text[size - 1] == '\n' || text[size - 1] == '\r')) size--;
    return size;
}

/* False unless the partial file has corrections that the new text can take over. */
static bool read_corrections(const char *path, const Earlier *partial, const MappedFile *text,
                             Buffer *corrected)
{
    Error ignored;
    return !is_unedited(partial) && !begins_with(text, partial) &&
           begins_as_written(text, partial) &&
           text_file_read(path, partial->text.size, corrected, &ignored);
}

/* Replaces `file` with one that begins with the corrected text. Editors change the form of line
 * breaks, and add and drop them at the end, so those are the new text's. */
static bool carry_over(NewFile *file, const Buffer *corrected, size_t replaced,
                       const MappedFile *text, Error *error)
{
    NewFile merged;
    if (!new_file_open(&merged, file->target, error)) return false;
    const char *at = corrected->data, *end = at + without_last_breaks(at, corrected->size);
    for (; at < end; at++) {
        if (at[0] != '\r' || at[1] != '\n') putc(*at, merged.stream);
    }
    size_t rest = without_last_breaks((const char *)text->data, replaced);
    fwrite(text->data + rest, 1, text->size - rest, merged.stream);
    new_file_discard(file);
    *file = merged;
    return true;
}

static bool map_new(NewFile *file, MappedFile *text, Error *error)
{
    /* Synced now, so that a full disk shows before anything is moved. */
    return ((fflush(file->stream) == 0 && !ferror(file->stream) &&
             fsync(fileno(file->stream)) == 0) ||
            FAIL_ERRNO(error, file->target, "write")) &&
           file_map(file->temporary, text, error);
}

static bool take_name(NewFile *file, const char *name, const char *partial_name,
                      const Provenance *provenance, Error *error)
{
    /* An output that has no mode of its own yet takes that of its partial file. */
    if (!new_file_retarget(file, partial_name, error) || !new_file_retarget(file, name, error) ||
        !new_file_commit(file, error))
        return false;
    provenance_save(name, provenance);
    return true;
}

static bool commit(NewFile *file, const char *path, const char *partial_path, bool *is_partial,
                   Replacement how, Error *error)
{
    MappedFile text = {0};
    if (!map_new(file, &text, error)) return false;
    how.provenance.text_size = text.size;
    how.provenance.text_hash = fingerprint_bytes(0, text.data, text.size);
    Earlier whole = *is_partial ? (Earlier){0} : find_earlier(path);
    Earlier partial = find_earlier(partial_path);
    Buffer corrected = {0};
    bool carries = !how.force && read_corrections(partial_path, &partial, &text, &corrected);
    bool differs =
        whole.exists && (carries || whole.text.size != text.size || !begins_with(&text, &whole));
    bool is_worse = differs && how.provenance.failures > whole.provenance.failures;
    *is_partial |= is_worse;
    bool is_final = !*is_partial;
    bool keeps_partial = partial.exists && !carries && !(is_final && how.force) &&
                         !is_superseded(&partial, &text, &how.provenance);

    bool ok =
        (!is_final || replace_check(path, error)) &&
        (!carries || carry_over(file, &corrected, partial.provenance.text_size, &text, error)) &&
        (!keeps_partial || replace_back_up(partial_path, error)) &&
        (!is_final || !differs || how.force || replace_back_up(path, error)) &&
        take_name(file, is_final ? path : partial_path, partial_path, &how.provenance, error);
    int cause = errno;
    if (ok && is_final && partial.exists) unlink(partial_path);
    if (ok && carries && is_final)
        report_notice("%s: it has the corrections from %s", path, partial_path);
    if (ok && is_worse) {
        report_notice("%s: left as it was, since some inputs failed; this run's results are in %s",
                      path, partial_path);
    }
    buffer_free(&corrected);
    file_unmap(&partial.text);
    file_unmap(&whole.text);
    file_unmap(&text);
    errno = cause;
    return ok;
}

bool replace_commit(NewFile *file, bool *is_partial, Replacement how, Error *error)
{
    char *path = text_format(error, "%s", file->target);
    char *partial_path = text_format(error, "%s" PARTIAL_SUFFIX, file->target);
    bool ok = path && partial_path && commit(file, path, partial_path, is_partial, how, error);
    new_file_discard(file);
    free(partial_path);
    free(path);
    return ok;
}
