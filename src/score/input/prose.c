/* Both files are aligned as wholes. In running text, a line's words then match those of several
 * lines. Among utterances they do not, even if some are missing. */
#include "score/input/prose.h"

#include <stdlib.h>
#include <string.h>

#include "score/errors.h"
#include "text/normalize/normalize.h"
#include "text/words.h"

/* The lines that begin within so many bytes are enough to tell. */
enum { SAMPLE_BYTES = 100 * 1000 };

/* The normalised start of a file. */
typedef struct {
    Buffer text;
    char **lines;
    size_t *lengths; /* in tokens */
    size_t count, filled;
} LineSample;

bool rows_are_numbered(const Manifest *manifest)
{
    for (size_t i = 0; i < manifest->count; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i + 1);
        if (strcmp(manifest->rows[i].id, number) != 0) return false;
    }
    return manifest->count > 0;
}

static bool take_sample(const Manifest *file, size_t most_lines, size_t most_bytes, Unit unit,
                        LineSample *sample, Error *error)
{
    if (most_lines > file->count) most_lines = file->count;
    sample->lines = allocate(most_lines, sizeof(char *), error);
    sample->lengths = allocate(most_lines, sizeof(size_t), error);
    if (!sample->lines || !sample->lengths) return false;
    for (size_t i = 0; i < most_lines && sample->text.size < most_bytes; i++) {
        const Utterance *row = &file->rows[i];
        const char *text = sample->lines[sample->count++] =
            text_normalize(NORMALIZE_BASIC, row->text ? row->text : "", error);
        if (!text) {
            error_prefix(error, "%s:%zu", row->file, row->line);
            return false;
        }
        words_add(&sample->text, text, strlen(text));
        while (token_next(&text, unit).size) sample->lengths[i]++;
        sample->filled += sample->lengths[i] > 0;
    }
    return buffer_check(&sample->text, error);
}

static void free_sample(LineSample *sample)
{
    for (size_t i = 0; i < sample->count; i++) free(sample->lines[i]);
    free(sample->lines);
    free(sample->lengths);
    buffer_free(&sample->text);
}

typedef struct {
    size_t line, used; /* of its tokens */
} LineCursor;

/* Returns the line of the next token. */
static size_t step(const LineSample *sample, LineCursor *cursor)
{
    while (cursor->used == sample->lengths[cursor->line])
        *cursor = (LineCursor){cursor->line + 1, 0};
    cursor->used++;
    return cursor->line;
}

/* The matches that a line of each file share. */
typedef struct {
    size_t said, heard, matches;
} SharedRun;

/* How often a line's matches go on in another line of the other file. One word may be chance,
 * unless it is all its line. */
static size_t count_straddles(const LineSample *said, const LineSample *heard, const char *edits)
{
    LineCursor in_said = {0}, in_heard = {0};
    SharedRun run = {0}, last = {0};
    size_t straddles = 0;
    for (; *edits; edits++) {
        size_t i = *edits != EDIT_INSERT ? step(said, &in_said) : 0;
        size_t j = *edits != EDIT_DELETE ? step(heard, &in_heard) : 0;
        if (*edits != EDIT_MATCH) continue;
        if (i != run.said || j != run.heard) run = (SharedRun){i, j, 0};
        if (++run.matches != (said->lengths[i] == 1 || heard->lengths[j] == 1 ? 1 : 2)) continue;
        straddles += last.matches && (last.said == i || last.heard == j);
        last = run;
    }
    return straddles;
}

static size_t count_matches(ErrorCounts counts)
{
    return counts.length - counts.substitutions - counts.deletions;
}

/* Whether pairing by line would add a tenth to the errors, by words that only lie on other lines.
 */
static bool find_drift(const LineSample *said, const LineSample *heard, const char *edits,
                       Unit unit, bool *drifts, Error *error)
{
    ErrorCounts whole = {0}, by_line = {0};
    errors_add_edits(&whole, edits);
    for (size_t i = 0; i < said->count; i++) {
        if (!errors_count(said->lines[i], i < heard->count ? heard->lines[i] : "", unit, &by_line,
                          error))
            return false;
    }
    *drifts = count_matches(whole) > count_matches(by_line) + 1 &&
              10 * errors_total(by_line) > 11 * errors_total(whole) &&
              20 * count_matches(whole) > 20 * count_matches(by_line) + errors_total(by_line);
    return true;
}

bool lines_are_prose(const Manifest *reference, const Manifest *hypothesis, bool allows_missing,
                     bool *is_prose, Error *error)
{
    *is_prose = false;
    if (reference->count == 1 && hypothesis->count == 1) return true;
    bool can_pair = reference->count == hypothesis->count ||
                    (allows_missing && reference->count > hypothesis->count);
    ScriptTally tally = {0};
    for (size_t i = 0; i < reference->count && reference->rows[i].text; i++)
        tally_add(&tally, reference->rows[i].text);
    Unit unit = tally_unit(tally);
    LineSample said = {0}, heard = {0};
    bool ok = take_sample(reference, SIZE_MAX, SAMPLE_BYTES, unit, &said, error) &&
              take_sample(hypothesis, can_pair ? said.count : SIZE_MAX,
                          can_pair ? SIZE_MAX : SAMPLE_BYTES, unit, &heard, error);
    char *edits =
        ok ? errors_align(buffer_text(&said.text), buffer_text(&heard.text), unit, error) : NULL;
    bool drifts = true;
    ok = edits && (!can_pair || find_drift(&said, &heard, edits, unit, &drifts, error));
    if (ok && drifts) {
        size_t fewer = said.filled < heard.filled ? said.filled : heard.filled;
        bool has_other_blanks = !can_pair && said.filled == heard.filled &&
                                said.count == reference->count && heard.count == hypothesis->count;
        *is_prose = 20 * count_straddles(&said, &heard, edits) > fewer || has_other_blanks;
        ok = *is_prose || !can_pair ||
             FAIL(error, ASR_ERROR_FORMAT,
                  "%s: its words lie on other lines than those of %s; for running text pass --form "
                  "prose, or to pair the lines as they are, --form lines",
                  hypothesis->rows->file, reference->rows->file);
    }
    free(edits);
    free_sample(&said);
    free_sample(&heard);
    return ok;
}
