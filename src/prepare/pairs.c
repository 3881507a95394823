#include "prepare/pairs.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "data/folders/recordings.h"
#include "transcript/documents/document.h"

#define SAME_RUN_SECONDS 2.0

typedef struct {
    bool is_recording;
    const char *partner; /* of text: the recording that uses it */
    const char *rival;   /* of text: what was preferred to it */
    const char *owner;   /* of text in another language: the recording that it is named after */
} Use;

typedef struct {
    const PathList *files;
    Use *uses;
    const char *language;
} PairFinder;

static TextKind kind_of(const char *path)
{
    static const char *const extensions[] = {[TEXT_PLAIN] = "txt",
                                             [TEXT_SUBRIP] = "srt",
                                             [TEXT_WEBVTT] = "vtt",
                                             [TEXT_TEXTGRID] = "TextGrid",
                                             [TEXT_JSON] = "json"};
    for (TextKind kind = TEXT_PLAIN; kind <= TEXT_JSON; kind++) {
        if (strcasecmp(path_extension(path), extensions[kind]) == 0) return kind;
    }
    return TEXT_NONE;
}

static bool names_text(const char *path)
{
    return kind_of(path) != TEXT_NONE;
}

/* Other programs leave JSON of their own beside a recording. */
static bool holds_text(const char *path)
{
    if (kind_of(path) != TEXT_JSON) return names_text(path);
    Error ignored;
    char *text = document_load(path, CUES_MAX_FILE_BYTES, &ignored);
    bool is_transcript = !text || document_kind(text, path) == DOCUMENT_JSON;
    free(text);
    return is_transcript;
}

bool path_names_pair_part(const char *path)
{
    return names_text(path) || path_names_recording(path);
}

/* Two small letters, or the language that was asked for, and perhaps a region: cs, pt-BR. */
static bool take_language(const char *tag, size_t size, const char *wanted, Pair *pair)
{
    size_t length = strcspn(tag, "-_.");
    if (length >= sizeof pair->language || memchr(tag, '.', size)) return false;
    snprintf(pair->language, sizeof pair->language, "%.*s", (int)length, tag);
    return (length == 2 && islower((unsigned char)tag[0]) && islower((unsigned char)tag[1])) ||
           (wanted && strcmp(pair->language, wanted) == 0);
}

/* For text that begins with the recording's stem: talk.srt, talk.wav.srt, talk.cs.srt. */
static bool is_named_after(const char *audio, const char *text, const char *language, Pair *pair)
{
    size_t stem = path_recording_stem_length(audio), own_stem = path_stem_length(text);
    *pair = (Pair){.audio = audio, .text = text, .kind = kind_of(text)};
    if (!pair->kind || text[stem] != '.' || strchr(text + stem, '/')) return false;
    if (own_stem == stem || (own_stem == strlen(audio) && strncmp(text, audio, own_stem) == 0))
        return true;
    return take_language(text + stem + 1, own_stem - stem - 1, language, pair);
}

static double changed_at(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0
               ? (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec
               : 0;
}

static bool is_better(const Pair *a, const Pair *b)
{
    return a->kind != b->kind ? a->kind > b->kind : !*a->language && *b->language;
}

static bool is_other_language(const Pair *a, const Pair *b)
{
    return *a->language && *b->language && strcmp(a->language, b->language) != 0;
}

/* `transcribe` writes its formats together, so one that is later has been corrected. */
static bool is_corrected_after(const Pair *other, const Pair *json)
{
    return other->kind && changed_at(other->text) > changed_at(json->text) + SAME_RUN_SECONDS;
}

/* Whether the file is the name of another recording, with an extension for text after it. */
static bool is_claimed(const PairFinder *finder, size_t text, size_t audio)
{
    const char *path = finder->files->items[text];
    size_t stem = path_stem_length(path);
    for (size_t i = text; i-- && strncmp(finder->files->items[i], path, stem) == 0;) {
        if (i != audio && finder->uses[i].is_recording && !finder->files->items[i][stem])
            return true;
    }
    return false;
}

/* The files are in byte order, so those that share a stem lie together. */
static void find_neighbours(const PathList *files, size_t audio, size_t *first, size_t *end)
{
    const char *path = files->items[audio];
    size_t prefix = path_recording_stem_length(path);
    for (*first = audio; *first && !strncmp(files->items[*first - 1], path, prefix);) --*first;
    for (*end = audio; *end < files->count && !strncmp(files->items[*end], path, prefix);) ++*end;
}

/* False, with a warning or a fault in `note`, if the recording gets no text. */
static bool choose_text(PairFinder *finder, size_t audio, Pair *best, Error *note)
{
    char *const *paths = finder->files->items;
    size_t first = 0, end = 0, chosen = 0, chosen_json = 0;
    Pair json = {0};
    find_neighbours(finder->files, audio, &first, &end);
    bool is_tied = false;
    *best = (Pair){0};
    for (size_t i = first; i < end; i++) {
        Pair pair;
        if (!is_named_after(paths[audio], paths[i], finder->language, &pair) ||
            is_claimed(finder, i, audio))
            continue;
        finder->uses[i].owner = paths[audio];
        if (*pair.language && finder->language && strcmp(pair.language, finder->language) != 0)
            continue;
        is_tied |= is_other_language(&pair, best) || is_other_language(&pair, &json);
        bool is_json = pair.kind == TEXT_JSON;
        if (!is_better(&pair, is_json ? &json : best)) continue;
        *(is_json ? &json : best) = pair;
        *(is_json ? &chosen_json : &chosen) = i;
    }
    if (json.kind && !is_corrected_after(best, &json)) {
        *best = json;
        chosen = chosen_json;
    }
    if (!best->kind) {
        return FAIL(note, ASR_OK, "warning: %s: has no text beside it, so it is left out",
                    paths[audio]);
    }
    if (is_tied && *best->language) {
        return FAIL(note, ASR_ERROR_FORMAT,
                    "%s: has text in several languages; name the spoken one with -l", paths[audio]);
    }
    Use *use = &finder->uses[chosen];
    if (use->partner) {
        return FAIL(note, ASR_OK, "warning: %s: is left out, since %s goes with %s", paths[audio],
                    best->text, use->partner);
    }
    use->partner = paths[audio];
    for (size_t i = first; i < end; i++) {
        if (finder->uses[i].owner == paths[audio]) finder->uses[i].rival = best->text;
    }
    return true;
}

static void warn_of_unused(const PairFinder *finder, Notes notes)
{
    for (size_t i = 0; i < finder->files->count; i++) {
        const Use *use = &finder->uses[i];
        const char *path = finder->files->items[i];
        if (use->is_recording || use->partner) continue;
        Error note;
        if (use->rival) {
            error_set(&note, ASR_OK, "warning: %s: is not used, since %s is", path, use->rival);
        } else if (use->owner) {
            error_set(&note, ASR_OK, "warning: %s: is not used, unless -l names its language",
                      path);
        } else {
            error_set(&note, ASR_OK, "warning: %s: has no recording beside it", path);
        }
        notes_report(notes, &note);
    }
}

bool pairs_find(const char *folder, const char *language, Notes notes, Pairs *pairs, Error *error)
{
    PathList *files = &pairs->files;
    if (!recordings_find(folder, holds_text, files, notes, &pairs->faults, error)) return false;
    PairFinder finder = {files, allocate(files->count, sizeof(Use), error), language};
    bool ok = finder.uses && array_reserve(&pairs->items, &pairs->capacity, files->count + 1,
                                           sizeof *pairs->items, error);
    for (size_t i = 0; ok && i < files->count; i++)
        finder.uses[i].is_recording = !names_text(files->items[i]);
    for (size_t i = 0; ok && i < files->count; i++) {
        if (!finder.uses[i].is_recording) continue;
        Error note;
        Pair *pair = &pairs->items[pairs->count];
        if (choose_text(&finder, i, pair, &note)) {
            pair->name = pair->audio + strlen(folder) + strlen(path_separator(folder));
            pairs->count++;
        } else {
            notes_report(notes, &note);
            pairs->faults += note.status != ASR_OK;
        }
    }
    if (ok) warn_of_unused(&finder, notes);
    free(finder.uses);
    return ok;
}

void pairs_free(Pairs *pairs)
{
    free(pairs->items);
    path_list_free(&pairs->files);
    *pairs = (Pairs){0};
}
