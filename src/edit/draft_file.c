#include "edit/draft_file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "transcript/readers/read.h"

static bool would_write(const TranscriptDraft *draft, const Buffer *content)
{
    Error ignored;
    Buffer own = {0};
    bool same = draft_write(draft, &format_json, NULL, &own, &ignored) &&
                own.size == content->size && memcmp(own.data, content->data, own.size) == 0;
    buffer_free(&own);
    return same;
}

static bool name_recording(const DraftFile *file, Transcript *transcript, Error *error)
{
    return transcript->audio || transcript_set_source(transcript, file->recording, NULL, error);
}

bool draft_file_refresh(DraftFile *file, Error *error)
{
    uint64_t version = 0;
    if (!file_identity(file->path, &version) || version == file->version) return true;
    TranscriptDraft draft = {0};
    Buffer content = {0};
    bool ok = transcript_read(file->path, &draft.transcript, error) &&
              name_recording(file, &draft.transcript, error) &&
              file_read(file->path, JSON_MAX_BYTES, &content, error);
    json_t *document = ok ? json_read_object(file->path, error) : NULL;
    ok = document && draft_recall(&draft, document, error);
    draft_free(ok ? &file->draft : &draft);
    if (ok) {
        file->draft = draft;
        file->version = version;
        file->is_own = would_write(&draft, &content);
    }
    json_decref(document);
    buffer_free(&content);
    return ok;
}

bool draft_file_import(DraftFile *file, const char *source, const char *origin, Error *error)
{
    snprintf(file->draft.origin, sizeof file->draft.origin, "%s", origin);
    return transcript_read(source, &file->draft.transcript, error) &&
           name_recording(file, &file->draft.transcript, error);
}

static bool save(DraftFile *file, Error *error)
{
    Buffer text = {0};
    NewFile next = {0};
    bool ok = draft_write(&file->draft, &format_json, NULL, &text, error) &&
              new_file_open(&next, file->path, error);
    /* Flushed first, so that a full disk does not leave a backup at each try. */
    ok = ok &&
         ((fwrite(text.data, 1, text.size, next.stream) == text.size && fflush(next.stream) == 0) ||
          FAIL_ERRNO(error, file->path, "write"));
    ok = ok && (file->is_own || !path_exists(file->path) || file->back_up(file->path, error)) &&
         new_file_commit(&next, error);
    if (ok) file->is_own = file_identity(file->path, &file->version);
    new_file_discard(&next);
    buffer_free(&text);
    return ok;
}

/* Against a second `asr edit`. The folder is locked, since the file is replaced. -1 on failure. */
static int lock_folder(const char *path)
{
    Error ignored;
    char *folder = text_format(&ignored, "%.*s.", (int)(path_name(path) - path), path);
    int descriptor = folder ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (descriptor >= 0) flock(descriptor, LOCK_EX);
    free(folder);
    return descriptor;
}

bool draft_file_change(DraftFile *file, const json_t *change, uint64_t *previous, bool *clashed,
                       Error *error)
{
    int folder = lock_folder(file->path);
    bool ok = draft_file_refresh(file, error);
    *previous = file->version;
    ok = ok && draft_change(&file->draft, change, clashed, error) && save(file, error);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return ok;
}

void draft_file_close(DraftFile *file)
{
    draft_free(&file->draft);
}
