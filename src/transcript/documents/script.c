/* "Remember: ..." is speech, and "OK" alone on a line is too. So a file is surveyed for the one
 * style in which names come again and again, and only that style is believed. */
#include "transcript/documents/script.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "text/interner.h"
#include "transcript/documents/labels.h"
#include "transcript/subtitles/punctuation.h"

enum { MOST_HEADING_WORDS = 12, FEW_LINES = 4 };

typedef struct {
    Interner seen, repeated;
    size_t labelled, sure; /* lines with what may be a name, and with what must be */
    size_t sure_names;     /* different ones */
    bool begins;           /* the first line is labelled */
} StyleSurvey;

typedef struct {
    StyleSurvey styles[LABEL_STYLES];
    size_t lines, timed, ended; /* that have text; that begin with a time; that end a sentence */
    LabelStyle style;
} ScriptSurvey;

static bool is_heading_mark(TextSpan line)
{
    size_t marks = strspn(line.data, "#");
    return marks && marks < line.size && line.data[marks] == ' ';
}

static Closure closure_of(TextSpan line)
{
    char tail[32];
    size_t size = line.size < sizeof tail ? line.size : sizeof tail - 1;
    snprintf(tail, sizeof tail, "%.*s", (int)size, line.data + line.size - size);
    const char *space = strrchr(tail, ' ');
    /* A closing quote that a space sets apart goes with the word before it. */
    return punctuation_after(
        space && span_has_word((TextSpan){(char *)space, strlen(space)}) ? space : tail);
}

/* The next line with any text after its time. What follows a time is no heading. */
static bool next_line(const ScriptSurvey *survey, Lines *lines, TextSpan *line, bool *is_heading)
{
    while (lines_next_filled(lines, line)) {
        *is_heading = is_heading_mark(*line);
        label_take_time(line, 2 * survey->timed > survey->lines && survey->timed > 1);
        if (line->size) return true;
    }
    return false;
}

static bool is_sure(const StyleSurvey *style, LabelStyle kind, SpeakerLabel label)
{
    if (!label.name.size || !label_is_like_name(label.name)) return false;
    if (kind == LABEL_BRACKETS && span_begins_small(label.name)) return false;
    return label_is_generic(label.name) ||
           interner_find(&style->repeated, label.name.data, label.name.size) >= 0 ||
           (kind == LABEL_COLON && span_is_in_capitals(label.name) && label.rest.size &&
            !span_is_in_capitals(label.rest));
}

static bool count_names(ScriptSurvey *survey, Lines lines, LabelStyle kind, Error *error)
{
    StyleSurvey *style = &survey->styles[kind];
    bool is_first = true, is_heading = false;
    for (TextSpan line; next_line(survey, &lines, &line, &is_heading);) {
        if (is_heading) continue;
        TextSpan name = label_find(line, kind).name;
        style->begins |= is_first && name.size;
        is_first = false;
        if (!name.size) continue;
        style->labelled++;
        bool is_new = interner_find(&style->seen, name.data, name.size) < 0;
        if (interner_add(is_new ? &style->seen : &style->repeated, name.data, name.size, error) < 0)
            return false;
    }
    return true;
}

static bool count_sure(ScriptSurvey *survey, Lines lines, LabelStyle kind, Error *error)
{
    StyleSurvey *style = &survey->styles[kind];
    Interner names = {0};
    bool ok = true, is_heading = false;
    for (TextSpan line; ok && style->labelled && next_line(survey, &lines, &line, &is_heading);) {
        SpeakerLabel label = label_find(line, kind);
        if (!is_sure(style, kind, label)) continue;
        style->sure++;
        ok = interner_add(&names, label.name.data, label.name.size, error) >= 0;
    }
    style->sure_names = (size_t)names.count;
    interner_free(&names);
    return ok;
}

static bool survey_script(ScriptSurvey *survey, const char *text, LabelStyle last, Error *error)
{
    Lines lines = {.rest = (char *)text}, ahead = lines;
    for (TextSpan line; lines_next_filled(&ahead, &line);) {
        if (is_heading_mark(line)) continue;
        bool is_timed = label_take_time(&line, true);
        if (!line.size) continue;
        survey->lines++;
        survey->timed += is_timed;
        survey->ended += closure_of(line) == ENDS_SENTENCE;
    }
    for (LabelStyle kind = LABEL_COLON; kind <= last; kind++) {
        if (!count_names(survey, lines, kind, error) || !count_sure(survey, lines, kind, error))
            return false;
    }
    return true;
}

static void free_survey(ScriptSurvey *survey)
{
    for (LabelStyle kind = 0; kind < LABEL_STYLES; kind++) {
        interner_free(&survey->styles[kind].seen);
        interner_free(&survey->styles[kind].repeated);
    }
}

static bool labels_every_line(const ScriptSurvey *survey, LabelStyle kind)
{
    const StyleSurvey *style = &survey->styles[kind];
    return 10 * style->labelled >= 9 * survey->lines &&
           (style->repeated.count || (survey->lines > 1 && survey->lines <= FEW_LINES));
}

static bool is_plain_dialogue(const ScriptSurvey *survey)
{
    const StyleSurvey *style = &survey->styles[LABEL_COLON];
    return labels_every_line(survey, LABEL_COLON) || 2 * style->sure > survey->lines ||
           (style->begins && style->sure && 20 * style->sure >= survey->lines);
}

static bool is_believed(const ScriptSurvey *survey, LabelStyle kind)
{
    const StyleSurvey *style = &survey->styles[kind];
    bool is_common = 10 * style->sure >= survey->lines;
    if (kind == LABEL_COLON)
        return is_plain_dialogue(survey) || style->sure_names > 1 || (style->sure && is_common) ||
               (style->sure && style->begins);
    if (kind == LABEL_TIME)
        return (style->sure && is_common) || 3 * style->labelled > survey->lines;
    /* The rest also need speech beside their names, which a list of short utterances lacks. */
    bool has_speech = kind != LABEL_ALONE ||
                      (2 * style->sure <= survey->lines && 2 * survey->ended >= style->sure);
    return style->sure && is_common && has_speech && (style->sure_names > 1 || kind == LABEL_TAB);
}

static void choose_style(ScriptSurvey *survey, bool expects_names)
{
    for (LabelStyle kind = LABEL_COLON; kind < LABEL_STYLES; kind++) {
        if (is_believed(survey, kind) &&
            (!survey->style || survey->styles[kind].sure > survey->styles[survey->style].sure))
            survey->style = kind;
    }
    if (!survey->style && expects_names && survey->styles[LABEL_COLON].begins)
        survey->style = LABEL_COLON;
}

typedef struct {
    ScriptSurvey survey;
    Lines lines;
    size_t previous;    /* the number of the last line with text */
    bool is_heading;    /* the line in hand */
    bool awaits_text;   /* that line was a name alone */
    bool is_mid_phrase; /* it was speech that ended no sentence */
    bool is_unnamed;    /* the paragraph has no name, though others have */
    Buffer speaker, text;
} ScriptReader;

static size_t count_words(TextSpan line)
{
    size_t count = 0;
    for (; line.size && count <= MOST_HEADING_WORDS; count++) span_take_word(&line);
    return count;
}

/* A short line that is no sentence, among lines that are. */
static bool looks_like_heading(const ScriptReader *reader, TextSpan line)
{
    Lines ahead = reader->lines;
    TextSpan next = {0};
    bool runs_on = lines_next_filled(&ahead, &next) && ahead.number == reader->lines.number + 1 &&
                   span_begins_small(next);
    return reader->survey.ended && !reader->is_mid_phrase && !runs_on &&
           count_words(line) <= MOST_HEADING_WORDS && !span_begins_small(line) &&
           (closure_of(line) == ENDS_NOTHING ||
            (span_is_in_capitals(line) && !span_is_in_capitals(next) && count_words(line) > 1));
}

/* A name that comes once is taken where a turn would begin. */
static SpeakerLabel take_label(const ScriptReader *reader, TextSpan line, bool after_blank,
                               bool *is_doubtful)
{
    const ScriptSurvey *survey = &reader->survey;
    const StyleSurvey *style = &survey->styles[survey->style];
    SpeakerLabel label = label_find(line, survey->style), none = {.rest = line};
    if (!label.name.size || (reader->awaits_text && survey->style == LABEL_ALONE)) return none;
    if (is_sure(style, survey->style, label)) return label;
    *is_doubtful = true;
    if (labels_every_line(survey, survey->style)) return label;
    if (reader->is_mid_phrase || reader->awaits_text || !label_is_like_name(label.name))
        return none;
    if (survey->style == LABEL_ALONE) {
        Lines ahead = reader->lines;
        TextSpan next;
        bool has_speech = lines_next(&ahead, &next) && span_trim(next).size;
        return has_speech && after_blank && span_is_in_capitals(label.name) ? label : none;
    }
    bool begins_turn = after_blank || 2 * style->labelled > survey->lines;
    return survey->style == LABEL_TIME || (begins_turn && survey->style != LABEL_BRACKETS) ? label
                                                                                           : none;
}

static bool add_line(ScriptReader *reader, TextSpan line, bool is_aside, Cues *cues, Error *error)
{
    buffer_truncate(&reader->text, 0);
    buffer_append(&reader->text, line.data, line.size);
    Buffer *speaker = &reader->speaker;
    Cue cue = {NAN,
               NAN,
               reader->text.data,
               .line = reader->lines.number,
               .is_aside = is_aside,
               .channel = label_channel((TextSpan){speaker->data, speaker->size})};
    if (speaker->size && !cue.channel) cue.speaker = speaker->data;
    return buffer_check(&reader->text, error) && buffer_check(speaker, error) &&
           cues_add(cues, cue, error);
}

static bool take_line(ScriptReader *reader, TextSpan line, Cues *cues, Error *error)
{
    const ScriptSurvey *survey = &reader->survey;
    bool after_blank = !reader->previous || reader->lines.number > reader->previous + 1;
    reader->previous = reader->lines.number;
    if (after_blank) reader->is_mid_phrase = false;
    if (reader->is_heading) {
        span_take_word(&line);
        return add_line(reader, line, true, cues, error);
    }
    bool is_doubtful = false, is_aside = false;
    SpeakerLabel label = take_label(reader, line, after_blank, &is_doubtful);
    if (label.name.size) {
        buffer_truncate(&reader->speaker, 0);
        buffer_append(&reader->speaker, label.name.data, label.name.size);
        reader->is_unnamed = false;
        is_aside = is_doubtful; /* Date: 3 May */
    } else if (!reader->awaits_text) {
        bool is_dense = 10 * survey->styles[survey->style].labelled >= 7 * survey->lines;
        if (survey->style && (after_blank || (is_dense && !reader->is_mid_phrase)))
            reader->is_unnamed = true;
        is_aside = reader->is_unnamed || looks_like_heading(reader, line);
    }
    line = label.rest;
    bool is_remark = span_starts_with(line, "(") && line.data[line.size - 1] == ')';
    reader->awaits_text = !line.size || (reader->awaits_text && is_remark);
    if (!line.size) return true;
    reader->is_mid_phrase = !is_aside && !is_remark && line.data[line.size - 1] != ']' &&
                            closure_of(line) != ENDS_SENTENCE;
    return add_line(reader, line, is_aside, cues, error);
}

bool script_parse(const char *text, ScriptRules rules, Cues *cues, Error *error)
{
    ScriptReader reader = {.lines = {.rest = (char *)text}};
    bool ok = survey_script(&reader.survey, text, LABEL_STYLES - 1, error);
    choose_style(&reader.survey, rules.expects_names);
    for (TextSpan line; ok && next_line(&reader.survey, &reader.lines, &line, &reader.is_heading);)
        ok = (rules.drops_headings && reader.is_heading) || take_line(&reader, line, cues, error);
    free_survey(&reader.survey);
    buffer_free(&reader.speaker);
    buffer_free(&reader.text);
    return ok;
}

bool script_is_dialogue(const char *text, bool *is_dialogue, Error *error)
{
    ScriptSurvey survey = {0};
    bool ok = survey_script(&survey, text, LABEL_COLON, error);
    *is_dialogue = is_plain_dialogue(&survey);
    free_survey(&survey);
    return ok;
}
