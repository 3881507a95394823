#include "data/manifest/row_times.h"

#include <math.h>
#include <string.h>

#include "base/text/seconds.h"

/* In seconds, for rounding. A duration is often given more coarsely than the times beside it. */
#define TIME_SLACK 0.051
#define DURATION_SLACK 0.51

#define DIGITS "0123456789"

/* The arguments of "%.*s". */
#define SHOWN(span) (int)((span).size < 40 ? (span).size : 40), (span).data

typedef struct {
    const TimeCell *column; /* any that has the role, even with an empty cell */
    const TimeCell *cell;   /* the one that is read */
} Time;

/* Under a name that leaves room for doubt, words, dates and Unix times are something else. */
static bool may_be_time(TextSpan text)
{
    char copy[24];
    snprintf(copy, sizeof copy, "%.*s", (int)text.size, text.data);
    const char *at = copy + strspn(copy, "[( ");
    size_t digits = strspn(at, DIGITS);
    const char *mark = at + digits;
    bool is_date = *mark && strchr("/.-", *mark) && mark[1 + strspn(mark + 1, DIGITS)] == *mark;
    return *at == '{' || ((digits || *at == '.') && digits < 10 && !is_date);
}

static TimeRole role_of(const TimeCell *cell, bool has_onset)
{
    const TimeName *name = &cell->name;
    bool in_doubt = name->is_vague || name->role == ROLE_UNKNOWN;
    if (in_doubt && cell->text.size && !may_be_time(cell->text)) return ROLE_NONE;
    if (name->role == ROLE_OFFSET) return has_onset ? ROLE_END : ROLE_START;
    return name->role;
}

static bool read_rate(const RowTimes *times, const TimeCell *cell, double *rate, Error *error)
{
    if (time_parse(times->sample_rate, false, 1, rate) && *rate >= 1000) return true;
    return FAIL(error, ASR_ERROR_FORMAT,
                "'%.*s' counts samples at an unknown rate; give it in hertz under 'sample_rate', "
                "or give seconds",
                SHOWN(cell->title));
}

static bool read_cell(const RowTimes *times, const TimeCell *cell, double *seconds, Error *error)
{
    TimeUnit unit = cell->name.unit;
    double per_second = unit == IN_MILLISECONDS ? 1000 : 1;
    if (unit == IN_OTHER) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "'%.*s' is in a unit that is not read; give seconds, under 'duration'",
                    SHOWN(cell->title));
    }
    if (unit == IN_SAMPLES && !read_rate(times, cell, &per_second, error)) return false;
    if (time_parse(cell->text, times->decimal_commas, per_second, seconds)) return true;
    if (per_second > 1) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "cannot read the %.*s '%.*s'; write a plain number of %s, as in 12345",
                    SHOWN(cell->title), SHOWN(cell->text),
                    unit == IN_SAMPLES ? "samples" : "milliseconds");
    }
    return FAIL(error, ASR_ERROR_FORMAT,
                "cannot read the %.*s '%.*s'; write seconds from 0 to %.0f, as in 1234.5 or "
                "20:34.5, or put the unit in the column's name, as in start_ms",
                SHOWN(cell->title), SHOWN(cell->text), SECONDS_MAX);
}

/* A time on a clock states its own unit. */
static bool states_unit(const TimeCell *cell)
{
    return cell->name.unit != IN_UNSTATED || span_has_any(cell->text, ":");
}

/* Of several columns for one time, the one that leaves least doubt is read. */
static int clarity(const TimeCell *cell)
{
    static const int of_unit[] = {[IN_SECONDS] = 5,
                                  [IN_MILLISECONDS] = 4,
                                  [IN_UNSTATED] = 3,
                                  [IN_SAMPLES] = 2,
                                  [IN_OTHER] = 1};
    return cell->name.is_vague ? 0 : of_unit[cell->name.unit];
}

static bool gather(const RowTimes *times, Time found[ROLE_COUNT])
{
    bool has_onset = false;
    for (size_t i = 0; i < times->count; i++) has_onset |= times->cells[i].name.is_onset;
    for (size_t i = 0; i < times->count; i++) {
        const TimeCell *cell = &times->cells[i];
        Time *time = &found[role_of(cell, has_onset)];
        time->column = cell;
        if (cell->text.size && (!time->cell || clarity(cell) > clarity(time->cell)))
            time->cell = cell;
    }
    /* Beside an end, a length is more likely that of the text. */
    Time *duration = &found[ROLE_DURATION];
    if (found[ROLE_END].column && duration->cell && duration->cell->name.is_vague)
        duration->cell = NULL;
    return has_onset;
}

static bool check_pair(const Time found[ROLE_COUNT], double begins, Error *error)
{
    const Time *start = &found[ROLE_START], *end = &found[ROLE_END];
    bool has_ending = end->column || found[ROLE_DURATION].column;
    const TimeCell *unknown = found[ROLE_UNKNOWN].cell;
    if (unknown && !(start->column && has_ending)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "cannot tell what part of the recording '%.*s' picks; give seconds under "
                    "'start' and 'end', or remove the column if the whole recording is meant",
                    SHOWN(unknown->title));
    }
    if (end->cell && !start->column) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "'%.*s' has no start to go with it; add a column 'start', empty for the "
                    "recording's own",
                    SHOWN(end->cell->title));
    }
    /* An offset of 0 is a way to say that the file is whole. */
    if (!start->cell || has_ending || (start->cell->name.role == ROLE_OFFSET && !begins))
        return true;
    return FAIL(error, ASR_ERROR_FORMAT,
                "'%.*s' has no end to go with it; add a column 'end' or 'duration', empty for the "
                "recording's own end",
                SHOWN(start->cell->title));
}

static bool check_units(const TimeCell *a, const TimeCell *b, Error *error)
{
    if (!a || !b || states_unit(a) == states_unit(b)) return true;
    const TimeCell *stated = states_unit(a) ? a : b, *bare = states_unit(a) ? b : a;
    return stated->name.unit <= IN_SECONDS ||
           FAIL(error, ASR_ERROR_FORMAT,
                "cannot tell whether '%.*s' is in seconds or in the unit of '%.*s'; end its name "
                "with _s, _ms or _samples",
                SHOWN(bare->title), SHOWN(stated->title));
}

/* A column that repeats another may be in any unit unless it states one, but must say the same. */
static bool agrees(const RowTimes *times, const TimeCell *cell, double expected)
{
    Error ignored;
    bool is_duration = cell->name.role == ROLE_DURATION;
    double seconds = 0, slack = is_duration ? DURATION_SLACK : TIME_SLACK;
    if (is_duration && cell->name.is_vague) return true;
    if (!read_cell(times, cell, &seconds, &ignored)) return true;
    return fabs(seconds - expected) <= slack ||
           (!states_unit(cell) && fabs(seconds / 1000 - expected) <= slack);
}

static bool check_repeats(const RowTimes *times, const Time found[ROLE_COUNT], bool has_onset,
                          const RowSpan *part, Error *error)
{
    for (size_t i = 0; i < times->count; i++) {
        const TimeCell *cell = &times->cells[i];
        TimeRole role = role_of(cell, has_onset);
        double expected = role == ROLE_START      ? part->start
                          : role == ROLE_END      ? part->end
                          : role == ROLE_DURATION ? part->end - part->start
                                                  : NAN;
        if (!cell->text.size || isnan(expected) || agrees(times, cell, expected)) continue;
        const TimeCell *rival =
            found[role == ROLE_DURATION && found[ROLE_END].cell ? ROLE_END : role].cell;
        return FAIL(error, ASR_ERROR_FORMAT,
                    "'%.*s' (%.*s) and '%.*s' (%.*s) pick different audio; correct or remove one",
                    SHOWN(rival->title), SHOWN(rival->text), SHOWN(cell->title), SHOWN(cell->text));
    }
    return true;
}

/* A duration with no start describes the whole file, as in NeMo's manifests. */
static void describe_whole(const RowTimes *times, const TimeCell *duration, RowSpan *part)
{
    Error ignored;
    if (!duration || duration->name.is_vague) return;
    part->title = duration->title;
    if (!read_cell(times, duration, &part->whole, &ignored)) part->whole = 0;
}

static bool check_offset(const RowTimes *times, const Time found[ROLE_COUNT], bool has_onset,
                         Error *error)
{
    if (has_onset || found[ROLE_END].column || found[ROLE_DURATION].column) return true;
    const TimeCell *offset = NULL, *start = NULL;
    for (size_t i = 0; i < times->count; i++) {
        const TimeCell *cell = &times->cells[i];
        if (role_of(cell, false) == ROLE_START && cell->text.size)
            *(cell->name.role == ROLE_OFFSET ? &offset : &start) = cell;
    }
    return !offset || !start ||
           FAIL(error, ASR_ERROR_FORMAT,
                "cannot tell whether '%.*s' is a start or an end, beside '%.*s'; name the two "
                "columns 'start' and 'end'",
                SHOWN(offset->title), SHOWN(start->title));
}

static bool read_part(const RowTimes *times, const TimeCell *first, const TimeCell *last,
                      RowSpan *part, Error *error)
{
    if (first) {
        part->title = first->title;
        if (!read_cell(times, first, &part->start, error)) return false;
    }
    if (!last) return true;
    part->title = last->title;
    if (!read_cell(times, last, &part->end, error)) return false;
    if (first && last->name.role == ROLE_DURATION) {
        /* NeMo's duration of 0 is the rest of the file. */
        part->end = !part->end && first->name.role == ROLE_OFFSET ? NAN : part->start + part->end;
    }
    return true;
}

bool row_times_read(const RowTimes *times, RowSpan *part, Error *error)
{
    *part = (RowSpan){.end = NAN};
    Time found[ROLE_COUNT] = {0};
    bool has_onset = gather(times, found);
    const TimeCell *first = found[ROLE_START].cell, *last = found[ROLE_END].cell;
    if (first && !last) last = found[ROLE_DURATION].cell;
    if (!read_part(times, first, last, part, error) ||
        !check_offset(times, found, has_onset, error) || !check_pair(found, part->start, error) ||
        !check_units(first, last, error))
        return false;
    if (!first && !last) {
        describe_whole(times, found[ROLE_DURATION].cell, part);
        return true;
    }
    if (part->end <= part->start) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the end (%.10g s) is not after the start (%.10g s); correct one of them",
                    part->end, part->start);
    }
    return check_repeats(times, found, has_onset, part, error);
}
