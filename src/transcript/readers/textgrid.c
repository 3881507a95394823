/* Praat's TextGrid. Its long and short forms are the same series of numbers, strings and flags, and
 * all the rest is comment. */
#include "transcript/readers/textgrid.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/seconds.h"

typedef struct {
    const char *path;
    char *at;
    size_t line;
} Scanner;

/* Moves to the next value and returns its first byte, or 0 at the end. */
static char find_value(Scanner *scanner)
{
    for (char first; (first = *scanner->at) && !strchr("\"<+-.0123456789", first);) {
        scanner->line += first == '\n';
        const char *stops = first == '!' ? "\n" : first == '[' ? "]\n" : " \t\n=[\"";
        scanner->at += strchr(" \t\n=", first) ? 1 : 1 + strcspn(scanner->at + 1, stops);
    }
    return *scanner->at;
}

static bool fail_expecting(const Scanner *scanner, const char *what, Error *error)
{
    if (!*scanner->at) {
        return FAIL_LINE(error, scanner->path, scanner->line - 1,
                         "the file ends where %s is due; save it again from Praat", what);
    }
    int size = (int)strcspn(scanner->at, "\n");
    return FAIL_LINE(error, scanner->path, scanner->line,
                     "'%.*s' stands where %s is due; check the sizes and the quotes above it",
                     size < 40 ? size : 40, scanner->at, what);
}

/* Undoes doubled quotes in place. */
static bool take_string(Scanner *scanner, const char *what, char **text, Error *error)
{
    if (find_value(scanner) != '"') {
        fail_expecting(scanner, what, error);
        return false;
    }
    size_t first_line = scanner->line;
    char *to = *text = scanner->at++;
    for (; *scanner->at != '"' || *++scanner->at == '"'; scanner->at++) {
        if (!*scanner->at)
            return FAIL_LINE(error, scanner->path, first_line, "a quote is not closed; close it");
        scanner->line += *scanner->at == '\n';
        *to++ = *scanner->at;
    }
    *to = '\0';
    char next = scanner->at[strspn(scanner->at, " \t")];
    return strchr("\n!", next) || (next != *scanner->at && strchr("\"<-0123456789", next)) ||
           FAIL_LINE(error, scanner->path, scanner->line,
                     "text follows a closing quote; write \"\" for each quote inside a label");
}

static bool take_number(Scanner *scanner, const char *what, double *number, Error *error)
{
    bool negative = find_value(scanner) == '-';
    TextSpan digits = {scanner->at + negative, strcspn(scanner->at + negative, " \t\n!")};
    if (!seconds_parse(digits, true, number)) return fail_expecting(scanner, what, error);
    if (negative) *number = -*number;
    scanner->at = digits.data + digits.size;
    return true;
}

static bool take_count(Scanner *scanner, const char *what, size_t *count, Error *error)
{
    double number = 0;
    if (!take_number(scanner, what, &number, error)) return false;
    if (number < 0 || number != floor(number))
        return FAIL_LINE(error, scanner->path, scanner->line, "%s must be a whole number", what);
    *count = (size_t)number;
    return true;
}

static bool take_times(Scanner *scanner, double *start, double *end, Error *error)
{
    return take_number(scanner, "a start time", start, error) &&
           take_number(scanner, "an end time", end, error);
}

/* Forced aligners label their pauses. */
static bool is_pause(const char *label)
{
    return !*label || strcmp(label, "sil") == 0 || strcmp(label, "sp") == 0;
}

static bool take_item(Scanner *scanner, Tier *tier, Error *error)
{
    Cue cue = {0};
    if (!(tier->has_intervals ? take_times(scanner, &cue.start, &cue.end, error)
                              : take_number(scanner, "a time", &cue.start, error)))
        return false;
    find_value(scanner);
    cue.line = scanner->line;
    if (!take_string(scanner, "a label", &cue.text, error)) return false;
    if (!tier->has_intervals || is_pause(cue.text) || cues_add(&tier->cues, cue, error))
        return true;
    error_prefix(error, "%s:%zu", scanner->path, cue.line);
    return false;
}

static bool take_tier(Scanner *scanner, Tier *tier, Error *error)
{
    char *class = "";
    if (!take_string(scanner, "a tier's class", &class, error)) return false;
    tier->has_intervals = strcmp(class, "IntervalTier") == 0;
    if (!tier->has_intervals && strcmp(class, "TextTier") != 0) {
        return FAIL_LINE(error, scanner->path, scanner->line,
                         "'%.40s' is not a class of tier; write IntervalTier or TextTier", class);
    }
    double start = 0, end = 0;
    size_t count = 0;
    bool ok = take_string(scanner, "a tier's name", &tier->name, error) &&
              take_times(scanner, &start, &end, error) &&
              take_count(scanner, "a tier's size", &count, error);
    for (size_t i = 0; ok && i < count; i++) ok = take_item(scanner, tier, error);
    return ok;
}

static bool take_grid(Scanner *scanner, Grid *grid, Error *error)
{
    char *type = NULL, *class = NULL;
    if (!take_string(scanner, "the type", &type, error) || strncmp(type, "ooTextFile", 10) != 0 ||
        !take_string(scanner, "the class", &class, error) || strcmp(class, "TextGrid") != 0) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: not a TextGrid in Praat's long or short form; use 'Save as text file'",
                    grid->path);
    }
    double start = 0;
    size_t count = 0;
    if (!take_times(scanner, &start, &grid->end, error)) return false;
    find_value(scanner);
    if (strncmp(scanner->at, "<exists>", 8) != 0) return fail_expecting(scanner, "<exists>", error);
    scanner->at += 8;
    if (!take_count(scanner, "the number of tiers", &count, error)) return false;
    if (count > MAX_TIERS) {
        return FAIL_LINE(error, grid->path, scanner->line,
                         "over the limit of %d tiers; remove some", MAX_TIERS);
    }
    while (grid->count < count) {
        if (!take_tier(scanner, &grid->tiers[grid->count++], error)) return false;
    }
    return !find_value(scanner) || fail_expecting(scanner, "the end of the file", error);
}

Grid *grid_parse(char *text, const char *path, Error *error)
{
    Grid *grid = allocate(1, sizeof *grid, error);
    if (!grid) return NULL;
    grid->path = path;
    if (take_grid(&(Scanner){path, text, 1}, grid, error)) return grid;
    grid_free(grid);
    return NULL;
}

void grid_free(Grid *grid)
{
    for (size_t i = 0; grid && i < grid->count; i++) cues_free(&grid->tiers[i].cues);
    free(grid);
}

static bool fail_choice(const Grid *grid, const char *cause, const char *option, Error *error)
{
    Buffer names = {0};
    for (size_t i = 0; i < grid->count; i++) {
        if (grid->tiers[i].has_intervals)
            buffer_printf(&names, "%s%zu '%.40s'", names.size ? ", " : "", i + 1,
                          grid->tiers[i].name);
    }
    if (names.size) {
        error_set(error, ASR_ERROR_FORMAT, "%s: %s; choose with %s from %s", grid->path, cause,
                  option, buffer_text(&names));
    } else {
        error_set(error, ASR_ERROR_FORMAT, "%s: has no interval tier; add one", grid->path);
    }
    buffer_free(&names);
    return false;
}

/* A name comes before a number. NULL if there is none, or if several have the name. */
static Tier *find_tier(Grid *grid, TextSpan wanted)
{
    Tier *named = NULL, *numbered = NULL;
    for (size_t i = 0; i < grid->count; i++) {
        Tier *tier = &grid->tiers[i];
        if (!tier->has_intervals) continue;
        char number[24];
        if (span_equals(wanted,
                        (TextSpan){number, (size_t)snprintf(number, sizeof number, "%zu", i + 1)}))
            numbered = tier;
        if (!span_equals(wanted, span_trim((TextSpan){tier->name, strlen(tier->name)}))) continue;
        if (named) return NULL;
        named = tier;
    }
    return named ? named : numbered;
}

static bool choose_listed(Grid *grid, const char *choice, bool as_translation, Error *error)
{
    TextSpan list = {(char *)choice, strlen(choice)};
    /* A name may have a comma in it. */
    char separator = find_tier(grid, list) ? '\0' : ',';
    while (list.data) {
        TextSpan wanted = span_trim(span_take_cell(&list, separator));
        Tier *tier = find_tier(grid, wanted);
        if (!tier) {
            char cause[256];
            snprintf(cause, sizeof cause, "no single interval tier is '%.*s'", (int)wanted.size,
                     wanted.data);
            return fail_choice(grid, cause, as_translation ? "--translation-tier" : "--tier",
                               error);
        }
        *(as_translation ? &tier->is_translation : &tier->is_text) = true;
    }
    return true;
}

/* The size of a tier's name without the kind that ours end in, or SIZE_MAX if it has none. */
static size_t size_before(const char *name, const char *kind)
{
    size_t size = strlen(name), rest = size - strlen(kind);
    if (size < strlen(kind) || strcmp(name + rest, kind) != 0) return SIZE_MAX;
    return !rest ? 0 : name[rest - 1] == ' ' ? rest - 1 : SIZE_MAX;
}

/* Our own files have the tiers "segments" and "words", perhaps for each speaker. */
static bool choose_only(Grid *grid, Error *error)
{
    size_t count = 0, segments = 0, words = 0;
    bool has_intervals = false;
    for (Tier *tier = grid->tiers; tier < grid->tiers + grid->count; tier++) {
        has_intervals |= tier->has_intervals;
        if (tier->is_translation || !tier->cues.count) continue;
        count++;
        segments += size_before(tier->name, "segments") != SIZE_MAX;
        words += size_before(tier->name, "words") != SIZE_MAX;
    }
    if (!has_intervals || (count > 1 && (!segments || segments + words < count)))
        return fail_choice(grid, "several tiers have text", "--tier", error);
    for (Tier *tier = grid->tiers; tier < grid->tiers + grid->count; tier++) {
        tier->is_text = !tier->is_translation && tier->cues.count &&
                        (count == 1 || size_before(tier->name, "segments") != SIZE_MAX);
    }
    return true;
}

static bool copy_chosen(const Grid *grid, Cues *texts, Cues *translations, Error *error)
{
    size_t speakers = 0;
    for (size_t i = 0; i < grid->count; i++) speakers += grid->tiers[i].is_text;
    for (const Tier *tier = grid->tiers; tier < grid->tiers + grid->count; tier++) {
        size_t name_size = size_before(tier->name, "segments");
        if (name_size != SIZE_MAX) tier->name[name_size] = '\0';
        for (size_t i = 0; i < tier->cues.count; i++) {
            Cue cue = tier->cues.items[i];
            if (speakers > 1 || name_size != SIZE_MAX) cue.speaker = tier->name;
            if ((tier->is_text && !cues_add(texts, cue, error)) ||
                (tier->is_translation && !cues_add(translations, cue, error))) {
                error_prefix(error, "%s", grid->path);
                return false;
            }
        }
    }
    return true;
}

bool cues_read_textgrid(const char *path, TierChoice choice, Cues *texts, Cues *translations,
                        Error *error)
{
    char *content = cues_load_text(path, error);
    Grid *grid = content ? grid_parse(content, path, error) : NULL;
    bool ok =
        grid && (!choice.translation || choose_listed(grid, choice.translation, true, error)) &&
        (choice.text ? choose_listed(grid, choice.text, false, error) : choose_only(grid, error)) &&
        copy_chosen(grid, texts, translations, error);
    grid_free(grid);
    free(content);
    return ok;
}
