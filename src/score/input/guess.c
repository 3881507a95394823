#include "score/input/guess.h"

#include <stdlib.h>
#include <string.h>

#include "score/input/layout.h"

/* So many sentences hardly ever all begin with different words. */
enum { MANY_LINES = 30 };

TextSpan trn_take_id(TextSpan *line)
{
    char *last = line->size ? line->data + line->size - 1 : NULL;
    char *open = last && *last == ')' ? memrchr(line->data, '(', line->size) : NULL;
    if (!open) return (TextSpan){0};
    TextSpan id = span_trim((TextSpan){open + 1, (size_t)(last - open - 1)});
    if (!id.size || span_has_any(id, " \t")) return (TextSpan){0};
    *line = span_trim((TextSpan){line->data, (size_t)(open - line->data)});
    return id;
}

bool trn_next_line(Lines *lines, TextSpan *line)
{
    while (lines_next_filled(lines, line)) {
        if (!span_starts_with(*line, ";;")) return true;
    }
    return false;
}

/* What a file's ids would be, if it had a certain form. */
typedef struct {
    IdIndex ids;
    size_t lines;
    size_t at_least[LOOKS_ID + 1]; /* how many ids look this much like one */
    size_t shared;                 /* with the other file */
    size_t in_step;                /* of those, how many are on the same line in both */
    size_t tabbed, with_words;     /* followed by a tab; not alone on their line */
    size_t counting;               /* one more than the id before */
    size_t same_initial;           /* as the first id */
    size_t wordy_line;             /* the first whose id looks like a word */
} Survey;

static bool survey_take(Survey *survey, Lines lines, TranscriptForm form, const IdIndex *other,
                        Error *error)
{
    unsigned long previous = 0;
    char initial = 0;
    for (TextSpan line; (form == FORM_TRN ? trn_next_line : lines_next_filled)(&lines, &line);) {
        TextSpan id = form == FORM_TRN ? trn_take_id(&line) : span_take_word(&line);
        if (!survey->lines++ && id.size) initial = id.data[0];
        if (!id.size) continue;
        size_t earlier = 0, there = other ? id_index_find(other, id) : ID_ABSENT;
        if (!id_index_add(&survey->ids, id, lines.number, &earlier, error)) return false;
        Looks looks = id_looks(id);
        for (Looks level = LOOKS_WORD; level <= looks; level++) survey->at_least[level]++;
        if (looks == LOOKS_WORD && !survey->wordy_line) survey->wordy_line = lines.number;
        survey->shared += there != ID_ABSENT;
        survey->in_step += there == lines.number;
        survey->tabbed += id.data[id.size] == '\t' || !line.size;
        survey->with_words += line.size > 0;
        survey->same_initial += id.data[0] == initial;
        unsigned long number = strtoul(id.data, NULL, 10);
        survey->counting +=
            survey->lines > 1 && number == previous + 1 && strspn(id.data, "0123456789") == id.size;
        previous = number;
    }
    return true;
}

static bool most(size_t part, const Survey *survey)
{
    return 2 * part > survey->lines;
}

static bool all(size_t part, const Survey *survey)
{
    return part == survey->lines;
}

/* `line` is 0 for the first. */
static bool fail_in_doubt(Lines lines, size_t line, const char *question, const char *form,
                          Error *error)
{
    if (!line) {
        TextSpan first;
        lines_next_filled(&lines, &first);
        line = lines.number;
    }
    return FAIL_LINE(error, lines.path, line,
                     "cannot tell whether %s; say so with --form %s, or else --form lines or prose",
                     question, form);
}

bool guess_alone(Lines lines, TranscriptForm *form, Error *error)
{
    bool table = false;
    if (!table_recognise(lines, &table, error)) return false;
    *form = FORM_TABLE;
    if (table) return true;
    Survey survey = {0};
    bool ok = survey_take(&survey, lines, FORM_TRN, NULL, error);
    /* Sentences end in "(laughs)" or "(2019)" too, but not most of them. */
    Looks enough = survey.lines > 1 ? LOOKS_COMPOUND : LOOKS_CODE;
    *form = most(survey.at_least[enough], &survey) ? FORM_TRN : FORM_AUTO;
    id_index_free(&survey.ids);
    return ok;
}

/* Whether the first words are ids whatever the other files hold. Repeated and unmatched ones are
 * then faults to report, and no reason to count them as words. */
static bool surely_ids(const Survey *survey)
{
    if (!survey->with_words) return all(survey->at_least[LOOKS_ID], survey);
    if (all(survey->at_least[LOOKS_ID], survey)) return true;
    /* One word among ids may be a header whose names we do not know. */
    if (all(survey->tabbed, survey))
        return survey->lines < 2 || survey->at_least[LOOKS_COMPOUND] != survey->lines - 1;
    if (survey->lines < 2) return false;
    if (survey->counting == survey->lines - 1) return true;
    return all(survey->at_least[LOOKS_CODE], survey) &&
           (all(survey->same_initial, survey) || survey->lines >= 5);
}

bool guess_from_ids(Lines lines, const IdIndex *ids, TranscriptForm *form, Error *error)
{
    Survey first = {0}, last = {0};
    bool ok = survey_take(&first, lines, FORM_KALDI, ids, error) &&
              survey_take(&last, lines, FORM_TRN, ids, error);
    char one[] = "1";
    if (last.shared > first.shared) {
        *form = FORM_TRN;
    } else if (most(first.shared, &first) || surely_ids(&first)) {
        *form = FORM_KALDI;
    } else if (id_index_find(ids, (TextSpan){one, 1}) != ID_ABSENT) {
        *form = FORM_LINES;
    } else {
        *form = FORM_PROSE;
    }
    id_index_free(&first.ids);
    id_index_free(&last.ids);
    return ok;
}

typedef enum { WORDS, DOUBT, IDS } IdEvidence;

static IdEvidence judge_first_words(const Survey *a, const Survey *b)
{
    size_t fewer = a->lines < b->lines ? a->lines : b->lines;
    bool matching = 2 * b->shared > fewer;
    if (surely_ids(a) && surely_ids(b)) return IDS;
    if (surely_ids(a)) return all(b->shared, b) ? IDS : DOUBT;
    if (surely_ids(b)) return b->shared == a->lines ? IDS : DOUBT;
    if (most(a->at_least[LOOKS_ID], a) || most(b->at_least[LOOKS_ID], b)) return DOUBT;
    if (a->with_words && all(a->tabbed, a)) return DOUBT;
    if (!matching || !a->with_words || !most(a->ids.count, a)) return WORDS;
    if (most(a->at_least[a->lines > 1 ? LOOKS_COMPOUND : LOOKS_NUMBER], a)) return DOUBT;
    /* Ordinary words are ids only if they pair the lines better than their order does. */
    bool unique = all(a->ids.count, a) && all(b->ids.count, b) && b->shared == fewer;
    return unique && (b->in_step < b->shared || a->lines >= MANY_LINES) ? DOUBT : WORDS;
}

static IdEvidence judge_last_words(const Survey *a, const Survey *b)
{
    return a->lines > 1 && all(a->ids.count, a) && most(b->shared, b) ? DOUBT : WORDS;
}

/* The first file is compared with each of the others, or with itself if it is alone. */
static bool judge_all(const Lines *files, size_t count, TranscriptForm form, IdEvidence *verdict,
                      Error *error)
{
    Survey first = {0};
    bool ok = survey_take(&first, files[0], form, NULL, error);
    size_t begin = count > 1;
    for (size_t i = begin; ok && i < count; i++) {
        Survey other = {0};
        ok = survey_take(&other, files[i], form, &first.ids, error);
        IdEvidence latest =
            (form == FORM_TRN ? judge_last_words : judge_first_words)(&first, &other);
        *verdict = i == begin || latest == *verdict ? latest : DOUBT;
        if (ok && *verdict == DOUBT) {
            bool blame_first = !surely_ids(&first);
            size_t line = (blame_first ? first : other).wordy_line;
            ok = form == FORM_TRN
                     ? fail_in_doubt(files[0], 0, "the word in brackets is an id", "trn", error)
                     : fail_in_doubt(files[blame_first ? 0 : i], line, "the first word is an id",
                                     "kaldi", error);
        }
        id_index_free(&other.ids);
    }
    id_index_free(&first.ids);
    return ok;
}

bool guess_together(const Lines *files, size_t count, TranscriptForm *form, Error *error)
{
    IdEvidence verdict = WORDS;
    if (!judge_all(files, count, FORM_KALDI, &verdict, error)) return false;
    *form = verdict == IDS ? FORM_KALDI : FORM_LINES;
    return verdict == IDS || judge_all(files, count, FORM_TRN, &verdict, error);
}
