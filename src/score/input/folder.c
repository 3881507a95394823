#include "score/input/folder.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/folders/walk.h"

/* From the most preferred: plain text has the words exactly, and JSON the speakers. */
static const char *const for_words[] = {"txt", "json", "tsv", "vtt", "srt",  "TextGrid",
                                        "ass", "ctm",  "stm", "md",  "docx", NULL};
static const char *const for_speakers[] = {"json", "tsv", "stm",  "TextGrid", "vtt",  "ass", "srt",
                                           "txt",  "md",  "docx", "ctm",      "rttm", NULL};

static bool parse(const char *text, const char *path, DocumentKind kind, bool wants_speakers,
                  Documents *documents, Error *error)
{
    if (kind == DOCUMENT_RTTM && !wants_speakers) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: RTTM, which has no words; score it with --speakers", path);
    }
    ScriptRules rules = {.expects_names = wants_speakers, .drops_headings = true};
    return documents_parse(text, path, kind, rules, documents, error);
}

bool documents_read_file(const char *text, const char *path, DocumentKind kind, bool wants_speakers,
                         Documents *documents, Error *error)
{
    size_t first = documents->count;
    bool ok = parse(text, path, kind, wants_speakers, documents, error);
    for (size_t i = first; ok && i < documents->count; i++) {
        Document *document = &documents->items[i];
        const char *name = document->audio ? document->audio : path_name(path);
        if (!document->id) ok = document_set_id(document, name, path_stem_length(name), error);
    }
    return ok;
}

typedef struct {
    const char *path;
    size_t stem, rank;
} FolderFile;

static int by_stem(const void *first, const void *second)
{
    const FolderFile *a = first, *b = second;
    int order = memcmp(a->path, b->path, a->stem < b->stem ? a->stem : b->stem);
    if (order || a->stem != b->stem) return order ? order : a->stem < b->stem ? -1 : 1;
    return (a->rank > b->rank) - (a->rank < b->rank);
}

/* Returns how many may be transcripts. */
static size_t list_candidates(const PathList *paths, const char *const *extensions,
                              FolderFile *files)
{
    size_t count = 0;
    for (size_t i = 0; i < paths->count; i++) {
        const char *path = paths->items[i];
        size_t rank = 0;
        while (extensions[rank] && strcasecmp(path_extension(path), extensions[rank]) != 0) rank++;
        if (extensions[rank] && strcasecmp(path_name(path), "README.md") != 0)
            files[count++] = (FolderFile){path, path_stem_length(path), rank};
    }
    qsort(files, count, sizeof *files, by_stem);
    return count;
}

/* A manifest or some settings may lie among transcripts, and add nothing. */
static bool read_candidate(const char *root, FolderFile file, bool wants_speakers,
                           Documents *documents, Error *error)
{
    char *text = document_load(file.path, CUES_MAX_FILE_BYTES, error);
    if (!text) return false;
    DocumentKind kind = document_kind(text, file.path);
    const char *extension = path_extension(file.path);
    bool is_other = kind == DOCUMENT_TEXT &&
                    (strcasecmp(extension, "json") == 0 || strcasecmp(extension, "tsv") == 0);
    size_t first = documents->count;
    bool ok = is_other || parse(text, file.path, kind, wants_speakers, documents, error);
    free(text);
    size_t skipped = strlen(root) + strlen(path_separator(root));
    for (size_t i = first; ok && i < documents->count; i++) {
        if (documents->count == first + 1 || !documents->items[i].id)
            ok = document_set_id(&documents->items[i], file.path + skipped, file.stem - skipped,
                                 error);
    }
    return ok;
}

/* An RTTM has the overlap that a text beside it lacks. */
static bool take_turns(const char *root, FolderFile file, Document *document, Error *error)
{
    Documents timed = {0};
    bool ok = read_candidate(root, file, true, &timed, error);
    if (ok && timed.count == 1) {
        cues_free(&document->turns);
        document->turns = timed.items->turns;
        timed.items->turns = (Cues){0};
    }
    documents_free(&timed);
    return ok;
}

static bool read_candidates(const char *root, const FolderFile *files, size_t count,
                            bool wants_speakers, Documents *documents, Error *error)
{
    bool ok = true;
    for (size_t i = 0, first = 0; ok && i < count; i++) {
        if (!i || files[i].stem != files[i - 1].stem ||
            memcmp(files[i].path, files[i - 1].path, files[i].stem) != 0)
            first = documents->count;
        if (documents->count == first) {
            ok = read_candidate(root, files[i], wants_speakers, documents, error);
        } else if (documents->count == first + 1 &&
                   strcasecmp(path_extension(files[i].path), "rttm") == 0) {
            ok = take_turns(root, files[i], &documents->items[first], error);
        }
    }
    return ok;
}

static void keep_first_fault(void *user, const Error *note)
{
    Error *fault = user;
    if (!fault->status) *fault = *note;
}

bool documents_read_folder(const char *root, bool wants_speakers, Documents *documents,
                           Error *error)
{
    PathList paths = {0};
    Error fault = {0};
    size_t faults = 0;
    bool ok = walk_files(root, &paths, (Notes){keep_first_fault, &fault}, &faults, error);
    if (ok && faults) *error = fault;
    FolderFile *files = ok && !faults ? allocate(paths.count, sizeof *files, error) : NULL;
    ok = files &&
         read_candidates(root, files,
                         list_candidates(&paths, wants_speakers ? for_speakers : for_words, files),
                         wants_speakers, documents, error) &&
         (documents->count ||
          FAIL(error, ASR_ERROR_FORMAT,
               "%s: holds neither transcripts nor Kaldi's file 'text'; name a folder that does, or "
               "a file",
               root));
    free(files);
    path_list_free(&paths);
    return ok;
}
