#include "prepare/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/seconds.h"
#include "base/text/utf8.h"
#include "data/corpus/excerpt.h"
#include "prepare/cue_times.h"
#include "text/words.h"
#include "transcript/documents/script.h"
#include "transcript/documents/spoken_text.h"
#include "transcript/readers/read.h"

static bool check_name(const Pair *pair, Error *error)
{
    return (utf8_valid(pair->name, strlen(pair->name)) && !strpbrk(pair->name, "\t\r\n")) ||
           FAIL(
               error, ASR_ERROR_FORMAT,
               "%s: a manifest cannot hold a name that has a tab or a line break, or is not UTF-8; "
               "rename it",
               pair->audio);
}

/* A segment's number stands for its line, since the file has only one. */
static bool read_json(const char *path, Cues *texts, Cues *translations, Error *error)
{
    Transcript transcript = {0};
    bool ok = transcript_read(path, &transcript, error);
    const char *task = transcript.summary.task;
    Cues *cues = task && strcmp(task, "translate") == 0 ? translations : texts;
    for (const Segment *next = transcript.segments.first; ok && next; next = next->next) {
        const asr_segment *segment = &next->public;
        Cue cue = {segment->start,          segment->end,
                   (char *)segment->text,   (char *)segment->speaker,
                   .line = cues->count + 1, .channel = next->public.channel};
        ok = cues_add(cues, cue, error);
    }
    transcript_free(&transcript);
    return ok;
}

static bool read_script(const char *path, Cues *texts, Error *error)
{
    char *text = cues_load_text(path, error);
    bool ok = text && script_parse(text, (ScriptRules){0}, texts, error);
    free(text);
    return ok;
}

static bool read_text(const Pair *pair, const TextOptions *options, Cues *texts, Cues *translations,
                      Error *error)
{
    Cleaning cleaning = {pair->kind == TEXT_SUBRIP || pair->kind == TEXT_WEBVTT, options->verbatim};
    bool ok = false;
    if (cleaning.is_subtitle) {
        ok = cues_read_subtitles(pair->text, texts, error);
    } else if (pair->kind == TEXT_TEXTGRID) {
        ok = cues_read_textgrid(pair->text, options->tiers, texts, translations, error);
    } else if (pair->kind == TEXT_JSON) {
        ok = read_json(pair->text, texts, translations, error);
    } else {
        ok = (options->verbatim ? cues_read_plain : read_script)(pair->text, texts, error);
    }
    return ok && cues_keep_spoken(texts, cleaning, error) &&
           cues_keep_spoken(translations, cleaning, error);
}

/* The manifest names it, so that training hears what the text was matched with. */
static bool choose_track(Recording *recording, Cutter *cutter, Error *error)
{
    asr_options *options = NULL;
    char *notice = NULL;
    int track = 0;
    Error ignored; /* a language that no model knows picks no track */
    bool ok = asr_options_copy(cutter->options, &options, error) == ASR_OK;
    if (ok && recording->language)
        asr_options_set(options, "language", recording->language, &ignored);
    ok = ok && asr_choose_track(options, recording->pair->audio, &track, &notice, error) == ASR_OK;
    if (ok && track) {
        snprintf(recording->track, sizeof recording->track, "%d", track);
        Error note;
        error_set(&note, ASR_OK, "%s: %s", recording->pair->audio, notice);
        notes_report(cutter->observer->notes, &note);
    }
    free(notice);
    asr_options_free(options);
    return ok;
}

/* A fault is placed at the line of text that needs the audio. */
static bool measure(Recording *recording, size_t line, Error *error)
{
    const Pair *pair = recording->pair;
    Utterance whole = {.audio = pair->audio, .end = NAN, .file = pair->text, .line = line};
    if (*recording->track) whole.track = recording->track;
    size_t samples = 0;
    if (!excerpt_measure(&whole, (size_t)(SECONDS_MAX * ASR_SAMPLE_RATE), false, &samples, error))
        return false;
    recording->seconds = (double)samples / ASR_SAMPLE_RATE;
    return true;
}

static bool cut(Recording *recording, const TextOptions *options, Cutter *cutter, Passage passage,
                Error *error)
{
    passage.audio = recording->pair->audio;
    passage.track = *recording->track ? recording->track : NULL;
    passage.channel = passage.lines->channel;
    passage.language = options->heard_as ? options->heard_as : recording->language;
    return cutter_cut(cutter, &passage, &recording->rows, error);
}

static bool add_whole(Recording *recording, const Cues *lines, Error *error)
{
    Cue whole = lines->items[0];
    Buffer text = {0};
    for (const Cue *line = lines->items; line < lines->items + lines->count; line++) {
        words_add(&text, line->text, strlen(line->text));
        if (line->doubt) whole.doubt = line->doubt;
        if (whole.speaker && line->speaker && strcmp(whole.speaker, line->speaker) != 0)
            whole.speaker = NULL;
    }
    whole.text = text.data;
    bool ok = buffer_check(&text, error) && cues_add(&recording->rows, whole, error);
    buffer_free(&text);
    return ok;
}

static bool add_untimed(Recording *recording, const TextOptions *options, Cutter *cutter,
                        const Cues *lines, Error *error)
{
    if (recording->seconds <= LONGEST_ROW_SECONDS) return add_whole(recording, lines, error);
    Passage passage = {.end = floor(recording->seconds * 1000) / 1000,
                       .lines = lines->items,
                       .line_count = lines->count};
    return cut(recording, options, cutter, passage, error);
}

static bool add_timed(Recording *recording, const TextOptions *options, Cutter *cutter, Cues *texts,
                      Cues *translations, Error *error)
{
    cues_settle(texts, recording->seconds);
    bool ok = cues_translate(texts, translations, error);
    for (const Cue *cue = texts->items; ok && cue < texts->items + texts->count; cue++) {
        /* Nothing says where a translation should be cut. */
        if (cue->doubt || cue->translation ||
            llround(1000 * (cue->end - cue->start)) <= llround(1000 * LONGEST_ROW_SECONDS)) {
            ok = cues_add(&recording->rows, *cue, error);
        } else {
            Passage passage = {.start = cue->start, .end = cue->end, .lines = cue, .line_count = 1};
            ok = cut(recording, options, cutter, passage, error);
        }
    }
    return ok;
}

/* For a language that is not written down. */
static bool add_translations_alone(Recording *recording, Cues *translations, Error *error)
{
    cues_settle(translations, recording->seconds);
    for (size_t i = 0; i < translations->count; i++) {
        Cue row = translations->items[i];
        row.translation = row.text;
        row.text = "";
        if (!cues_add(&recording->rows, row, error)) return false;
    }
    return true;
}

/* A transcript of separate channels may lie beside their mix. */
static void check_channels(const Recording *recording, Cues *cues, Notes notes)
{
    Utterance whole = {.audio = recording->pair->audio, .end = NAN};
    if (*recording->track) whole.track = recording->track;
    for (size_t i = 0; i < cues->count; i++) {
        if (cues->items[i].channel > whole.channel) whole.channel = cues->items[i].channel;
    }
    Error note;
    if (excerpt_check(&whole, &note)) return;
    error_set(&note, ASR_OK, "warning: %s: has no channel %d, as %s has, so its rows hear the mix",
              whole.audio, whole.channel, recording->pair->text);
    notes_report(notes, &note);
    for (size_t i = 0; i < cues->count; i++) cues->items[i].channel = 0;
}

/* Moves the cues that have the first one's channel into an empty list. */
static bool take_channel(Cues *cues, Cues *own, Error *error)
{
    if (!array_reserve(&own->items, &own->capacity, cues->count, sizeof *own->items, error))
        return false;
    int channel = cues->items->channel;
    size_t kept = 0;
    for (size_t i = 0; i < cues->count; i++) {
        Cue cue = cues->items[i];
        *(cue.channel == channel ? &own->items[own->count++] : &cues->items[kept++]) = cue;
    }
    cues->count = kept;
    return true;
}

/* A channel is a recording of its own, whose speech overlaps no other's. */
static bool add_channels(Recording *recording, const TextOptions *options, Cutter *cutter,
                         Cues *texts, Cues *translations, Error *error)
{
    Cues *cues = texts->count ? texts : translations;
    check_channels(recording, cues, cutter->observer->notes);
    bool ok = true;
    while (ok && cues->count) {
        Cues own = {0};
        ok = take_channel(cues, &own, error) &&
             (cues == translations ? add_translations_alone(recording, &own, error)
              : recording->pair->kind == TEXT_PLAIN
                  ? add_untimed(recording, options, cutter, &own, error)
                  : add_timed(recording, options, cutter, &own, translations, error));
        cues_free(&own);
    }
    return ok;
}

static bool add_rows(Recording *recording, const TextOptions *options, Cutter *cutter, Cues *texts,
                     Cues *translations, Error *error)
{
    if (!texts->count && !translations->count) return true;
    size_t line = (texts->count ? texts : translations)->items[0].line;
    if (!choose_track(recording, cutter, error)) {
        error_prefix(error, "%s:%zu", recording->pair->text, line);
        return false;
    }
    return measure(recording, line, error) &&
           add_channels(recording, options, cutter, texts, translations, error);
}

double recording_row_seconds(const Recording *recording, const Cue *row)
{
    return isnan(row->start) ? recording->seconds : row->end - row->start;
}

bool recording_prepare(const Pair *pair, const TextOptions *options, Cutter *cutter,
                       Recording *recording, Error *error)
{
    *recording =
        (Recording){pair, .language = *pair->language ? pair->language : options->language};
    Cues texts = {0}, translations = {0}, *rows = &recording->rows;
    bool ok = check_name(pair, error) && read_text(pair, options, &texts, &translations, error) &&
              add_rows(recording, options, cutter, &texts, &translations, error);
    if (!ok) cues_free(rows);
    for (size_t i = 0; i < rows->count; i++)
        cue_check_length(&rows->items[i], recording_row_seconds(recording, &rows->items[i]));
    cues_free(&texts);
    cues_free(&translations);
    return ok;
}
