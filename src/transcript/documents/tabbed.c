/* What we write with tabs: the table of `-f tsv`, and the lists of --nbest. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/cell.h"
#include "base/text/seconds.h"
#include "transcript/documents/parsers.h"

/* Speech has about 15 bytes of text a second, so this lies far from either reading. */
#define LEAST_BYTES_PER_SECOND 0.5

typedef struct {
    bool has_channel, has_speaker;
} TsvColumns;

static bool take_prefix(TextSpan *text, const char *prefix)
{
    if (!span_starts_with(*text, prefix)) return false;
    *text = (TextSpan){text->data + strlen(prefix), text->size - strlen(prefix)};
    return true;
}

static bool take_header(TextSpan header, TsvColumns *columns)
{
    if (!take_prefix(&header, "start\tend\t")) return false;
    columns->has_channel = take_prefix(&header, "channel\t");
    columns->has_speaker = take_prefix(&header, "speaker\t");
    return take_prefix(&header, "text") && !header.size;
}

bool tsv_recognise(TextSpan header)
{
    return take_header(header, &(TsvColumns){0});
}

/* Editors drop the tabs before empty last cells. */
static TextSpan take_cell(TextSpan *line)
{
    return line->data ? span_trim(span_take_cell(line, '\t')) : (TextSpan){0};
}

static bool take_time(TextSpan *line, double *time)
{
    TextSpan cell = take_cell(line);
    *time = NAN;
    if (!cell.size || strspn(cell.data, "0123456789") < cell.size)
        return !cell.size || seconds_parse(cell, false, time);
    *time = strtod(cell.data, NULL);
    return *time <= 1000 * SECONDS_MAX;
}

/* NULL for an empty cell. */
static char *take_text(TextSpan *line)
{
    TextSpan cell = take_cell(line);
    if (cell.size) cell_restore(span_text(cell));
    return cell.size ? cell.data : NULL;
}

static bool add_row(TextSpan line, TsvColumns columns, size_t number, Cues *cues, Error *error)
{
    Cue cue = {.line = number};
    if (!take_time(&line, &cue.start) || !take_time(&line, &cue.end) || cue.end < cue.start ||
        isnan(cue.start) != isnan(cue.end))
        return FAIL(error, ASR_ERROR_FORMAT, "cannot read the times; give a start and a later end");
    const char *channel = columns.has_channel ? take_text(&line) : NULL;
    if (channel && strlen(channel) <= 2) cue.channel = abs((int)strtol(channel, NULL, 10));
    if (columns.has_speaker) cue.speaker = take_text(&line);
    cue.text = take_text(&line);
    if (!cue.text) cue.text = "";
    if (line.data && span_trim(line).size) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "more cells than the header has; remove the tabs inside cells");
    }
    return cues_add(cues, cue, error);
}

void cues_settle_unit(Cues *cues)
{
    double bytes = 0, length = 0;
    for (size_t k = 0; k < cues->count; k++) {
        const Cue *cue = &cues->items[k];
        if (isnan(cue->start)) continue;
        if (cue->start != floor(cue->start) || cue->end != floor(cue->end)) return;
        bytes += (double)strlen(cue->text);
        length += cue->end - cue->start;
    }
    for (size_t i = 0; bytes < LEAST_BYTES_PER_SECOND * length && i < cues->count; i++) {
        cues->items[i].start /= 1000;
        cues->items[i].end /= 1000;
    }
}

bool tsv_parse(Lines lines, Cues *cues, Error *error)
{
    TsvColumns columns = {0};
    for (TextSpan line; lines_next(&lines, &line);) {
        TextSpan filled = span_trim(line);
        if (!filled.size) continue;
        if (tsv_recognise(filled)) {
            take_header(filled, &columns);
        } else if (!add_row(line, columns, lines.number, cues, error)) {
            error_prefix(error, "%s:%zu", lines.path, lines.number);
            return false;
        }
    }
    cues_settle_unit(cues);
    return true;
}

/* Takes "RANK\tSCORE\t" off a line. 0 if it has none. */
static long take_rank(TextSpan *line)
{
    TextSpan rest = *line, rank = take_cell(&rest), score = take_cell(&rest);
    if (!rest.data || !rank.size || strspn(rank.data, "0123456789") < rank.size ||
        score.size < strlen("0.0000") || strspn(score.data, "-.0123456789") < score.size ||
        score.data[score.size - strlen(".0000")] != '.')
        return 0;
    *line = rest;
    return strtol(rank.data, NULL, 10);
}

bool text_has_ranks(const char *text)
{
    return take_rank(&(TextSpan){(char *)text, strcspn(text, "\r\n")}) == 1;
}

char *text_without_runners_up(const char *text, Error *error)
{
    Buffer best = {0};
    Lines lines = {.rest = (char *)text};
    for (TextSpan line; lines_next(&lines, &line);) {
        if (take_rank(&line) <= 1) buffer_append(&best, line.data, line.size);
        buffer_append_text(&best, "\n");
    }
    char *taken = buffer_take(&best, error);
    buffer_free(&best);
    return taken;
}
