#include "data/manifest/builder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { BLOCK_BYTES = 1 << 16, CHANNEL_ZERO = -2 };

/* Frees the block if it cannot be kept. */
static bool keep_block(Builder *builder, char *block, Error *error)
{
    if (!block) return false;
    buffer_append(&builder->manifest.blocks, &block, sizeof block);
    if (buffer_check(&builder->manifest.blocks, error)) return true;
    free(block);
    return false;
}

TextSpan builder_join(Builder *builder, const char *first, const char *second, Error *error)
{
    size_t size = strlen(first) + strlen(second);
    if (size >= builder->spare.size) {
        TextSpan block = {allocate(size + BLOCK_BYTES, 1, error), size + BLOCK_BYTES};
        if (!keep_block(builder, block.data, error)) return (TextSpan){0};
        builder->spare = block;
    }
    TextSpan joined = {builder->spare.data, size};
    stpcpy(stpcpy(joined.data, first), second);
    builder->spare = (TextSpan){joined.data + size + 1, builder->spare.size - size - 1};
    return joined;
}

/* Standard input and the shell's <(...) lie in no folder, so their paths start from ours. */
static size_t folder_length(TextSpan path)
{
    if (strcmp(path.data, "/dev/stdin") == 0 || span_starts_with(path, "/dev/fd/") ||
        span_starts_with(path, "/proc/self/fd/"))
        return 0;
    const char *slash = strrchr(path.data, '/');
    return slash ? (size_t)(slash + 1 - path.data) : 0;
}

bool builder_load(Builder *builder, const char *path, Lines *lines, Error *error)
{
    if (!keep_block(builder, lines_load(path, lines, error), error)) return false;
    TextSpan name = builder_join(builder, lines->path, "", error);
    TextSpan folder = builder_join(builder, lines->path, "", error);
    if (!name.data || !folder.data) return false;
    lines->path = name.data;
    folder.size = folder_length(name);
    builder->folder = span_text(folder);
    return true;
}

/* NULL for an empty cell. Tabs and line breaks become spaces, so that any output can hold it. */
static char *cell_text(TextSpan cell)
{
    if (!cell.size) return NULL;
    char *text = span_text(cell);
    for (char *at = text; (at = strpbrk(at, "\t\r\n"));) *at = ' ';
    return text;
}

/* A recogniser's output may have been saved with its terminal colours, which are no words. */
static TextSpan without_colours(TextSpan text)
{
    if (!text.size || !memchr(text.data, '\x1b', text.size)) return text;
    char *to = span_text(text);
    for (const char *from = text.data; *from;) {
        size_t size = strncmp(from, "\x1b[", 2) == 0 ? 2 + strspn(from + 2, "0123456789;") : 0;
        if (size && from[size] == 'm') {
            from += size + 1;
        } else {
            *to++ = *from++;
        }
    }
    return span_trim((TextSpan){text.data, (size_t)(to - text.data)});
}

static bool keep_time_column(Builder *builder, TextSpan title, Error *error)
{
    if (builder->time_column.data && span_equals(builder->time_column, title)) return true;
    char copy[64];
    snprintf(copy, sizeof copy, "%.*s", (int)title.size, title.data);
    builder->time_column = builder_join(builder, copy, "", error);
    return builder->time_column.data != NULL;
}

static bool read_times(Builder *builder, const Row *row, Utterance *utterance, Error *error)
{
    RowSpan part;
    RowTimes times = {row->times, row->time_count, row->cells[COLUMN_SAMPLE_RATE],
                      builder->decimal_commas};
    /* Where no audio is read, times matter only if they have to name the row. */
    if (!row_times_read(&times, &part, error)) {
        return !(builder->needs & NEED_AUDIO) &&
               (row->cells[COLUMN_ID].size || !row->cells[COLUMN_AUDIO].size);
    }
    utterance->start = part.start;
    utterance->end = part.end;
    utterance->whole = part.whole;
    if (!part.title.size) return true;
    if (!keep_time_column(builder, part.title, error)) return false;
    utterance->time_column = builder->time_column.data;
    return true;
}

static bool is_any_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0) words++;
    return *words != NULL;
}

/* A 0 shows that the whole column counts from there, as Lhotse's does, so builder_finish settles
 * the numbers. */
static bool read_channel(Builder *builder, const char *text, int *channel, Error *error)
{
    if (!text || !(builder->needs & NEED_AUDIO) ||
        is_any_of(text, (const char *[]){"mix", "both", "mono", "stereo", NULL}))
        return true;
    bool left = is_any_of(text, (const char *[]){"A", "L", "left", NULL});
    if (left || is_any_of(text, (const char *[]){"B", "R", "right", NULL})) {
        *channel = left ? 1 : 2;
        builder->has_channel_letter = true;
    } else {
        char *end = NULL;
        double number = strtod(text, &end);
        bool whole = !*end && number >= 0 && number < 1000 && number == floor(number);
        *channel = !whole ? CHANNEL_UNKNOWN : number ? (int)number : CHANNEL_ZERO;
        builder->has_channel_zero |= *channel == CHANNEL_ZERO;
    }
    return !builder->has_channel_zero || !builder->has_channel_letter ||
           FAIL(error, ASR_ERROR_FORMAT,
                "'channel' has both a 0 and letters; number all the channels from 1");
}

static bool resolve_audio(Builder *builder, char *path, Utterance *utterance, Error *error)
{
    if (!path) {
        return !(builder->needs & NEED_AUDIO) ||
               FAIL(error, ASR_ERROR_FORMAT, "no audio; name a recording or remove the row");
    }
    if (!strchr(path, '/')) { /* as Windows writes it */
        for (char *at = path; (at = strchr(at, '\\'));) *at = '/';
    }
    const char *folder = path[0] == '/' ? "" : builder->folder;
    if (builder->bare_folder && !strchr(path, '/')) folder = builder->bare_folder;
    if (!*folder && strcmp(path, "-") == 0) folder = "./";
    utterance->audio = *folder ? builder_join(builder, folder, path, error).data : path;
    return utterance->audio != NULL;
}

/* From the audio as written, so that it is the same wherever the manifest lies and however it is
 * sorted. Only repeats, and rows with no audio, need their position. */
static TextSpan invent_id(Builder *builder, TextSpan audio, const Utterance *utterance,
                          Error *error)
{
    char suffix[64] = "";
    TextSpan id = audio;
    if (audio.size && (utterance->start > 0 || !isnan(utterance->end))) {
        int size = snprintf(suffix, sizeof suffix, "@%.10g-", utterance->start);
        if (!isnan(utterance->end))
            snprintf(suffix + size, sizeof suffix - (size_t)size, "%.10g", utterance->end);
        id = builder_join(builder, audio.data, suffix, error);
        if (!id.data) return id;
    }
    if (id.size && id_index_find(&builder->ids, id) == ID_ABSENT) return id;
    snprintf(suffix, sizeof suffix, "%s%zu", id.size ? "#" : "", builder->manifest.count + 1);
    return builder_join(builder, id.size ? id.data : "", suffix, error);
}

static bool assign_id(Builder *builder, const Row *row, Utterance *utterance, Error *error)
{
    TextSpan id = row->cells[COLUMN_ID], audio = row->cells[COLUMN_AUDIO];
    if (!cell_text(id)) {
        /* An unknown column may hold the ids, and pairing by position would then mislead. */
        bool positional = !id.data && row->cells[COLUMN_SOURCE].size;
        if (!audio.size && !positional && (id.data || audio.data || row->has_unknown_columns))
            return FAIL(error, ASR_ERROR_FORMAT, "no id; give each row one, under the name 'id'");
        id = invent_id(builder, audio, utterance, error);
        if (!id.data) return false;
    }
    size_t earlier = 0;
    if (!id_index_add(&builder->ids, id, builder->manifest.count, &earlier, error)) return false;
    utterance->id = id.data;
    return earlier == ID_ABSENT ||
           FAIL(error, ASR_ERROR_FORMAT,
                "the id '%.200s' is also on line %zu; give each row its own", id.data,
                builder->manifest.rows[earlier].line);
}

bool builder_add(Builder *builder, const Row *row, const char *file, size_t line, Error *error)
{
    Manifest *manifest = &builder->manifest;
    bool predicted = builder->hypothesis && row->cells[COLUMN_PREDICTION].data;
    TextSpan text = row->cells[predicted ? COLUMN_PREDICTION : COLUMN_TEXT];
    if (builder->reference || builder->hypothesis) text = without_colours(text);
    Utterance utterance = {
        .text = text.data && !text.size ? "" : cell_text(text),
        .source = cell_text(row->cells[COLUMN_SOURCE]),
        .speaker = cell_text(row->cells[COLUMN_SPEAKER]),
        .language = cell_text(row->cells[COLUMN_LANGUAGE]),
        .translation = cell_text(row->cells[COLUMN_TRANSLATION]),
        .track = cell_text(row->cells[COLUMN_TRACK]),
        .end = NAN,
        .file = file,
        .line = line,
    };
    bool translated = builder->reference && row->cells[COLUMN_TRANSLATION].data;
    if (!utterance.text && !translated && (builder->needs & NEED_TEXT))
        return FAIL_LINE(error, file, line, "no text; give the transcript under the name 'text'");
    if (!utterance.source && (builder->needs & NEED_SOURCE))
        return FAIL_LINE(error, file, line,
                         "no source; give the model's input under the name 'source'");
    if (!array_reserve(&manifest->rows, &builder->capacity, manifest->count + 1, sizeof utterance,
                       error) ||
        !read_times(builder, row, &utterance, error) ||
        !read_channel(builder, cell_text(row->cells[COLUMN_CHANNEL]), &utterance.channel, error) ||
        !resolve_audio(builder, cell_text(row->cells[COLUMN_AUDIO]), &utterance, error) ||
        !assign_id(builder, row, &utterance, error)) {
        error_prefix(error, "%s:%zu", file, line);
        return false;
    }
    manifest->rows[manifest->count++] = utterance;
    return true;
}

bool builder_pass_over(const Builder *builder, const Error *error)
{
    if (!builder->bad_rows.report || error->status != ASR_ERROR_FORMAT) return false;
    builder->bad_rows.report(builder->bad_rows.user, builder->manifest.count, error);
    return true;
}

bool builder_finish(Builder *builder, bool ok, Manifest *manifest)
{
    for (size_t i = 0; builder->has_channel_zero && i < builder->manifest.count; i++) {
        int *channel = &builder->manifest.rows[i].channel;
        *channel = *channel == CHANNEL_ZERO ? 1 : *channel + (*channel > 0);
    }
    id_index_free(&builder->ids);
    if (!ok) manifest_free(&builder->manifest);
    *manifest = builder->manifest;
    *builder = (Builder){0};
    return ok;
}
