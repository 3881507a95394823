#include "diarize/diarizer.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The share of a subsegment that words must cover for it to count as talk. */
#define WORDED_SHARE 0.25

/* In seconds: a shorter pause does not end a turn. */
#define TURN_PAUSE 0.3

Diarizer *diarizer_create(SpeakerNetworks *networks, DiarizerSettings settings, Error *error)
{
    Diarizer *diarizer = allocate(1, sizeof *diarizer, error);
    if (diarizer) *diarizer = (Diarizer){settings, .analysis = analysis_start(networks)};
    return diarizer;
}

void diarizer_free(Diarizer *diarizer)
{
    if (!diarizer) return;
    analysis_free(&diarizer->analysis);
    voices_free(diarizer->own_voices);
    segments_free(&diarizer->drafts);
    buffer_free(&diarizer->turns);
    for (int s = 0; s < MAX_SPEAKERS; s++) free(diarizer->labels[s]);
    free(diarizer);
}

const asr_segment *diarizer_show_draft(Diarizer *diarizer)
{
    Segment *next = diarizer->shown ? diarizer->shown->next : diarizer->drafts.first;
    if (!next) return NULL;
    diarizer->shown = next;
    return &next->public;
}

bool diarizer_restore_draft(Diarizer *diarizer, const asr_segment *draft, Error *error)
{
    Segment *copy = segment_copy(draft, error);
    if (!copy) return false;
    segments_push(&diarizer->drafts, copy);
    diarizer->shown = copy;
    return true;
}

/* What one finishing works with. */
typedef struct {
    Diarizer *diarizer;
    const Evidence *evidence;
    SpokenWord *words;
    size_t word_count;
    Clustering clustering;
} Labelling;

static asr_range span_of(const Labelling *labelling, size_t index)
{
    const Subsegment *speech = evidence_at(labelling->evidence, index);
    double offset = labelling->diarizer->settings.offset;
    return (asr_range){offset + frame_time(speech->begin), offset + frame_time(speech->end)};
}

static bool cluster(Labelling *labelling, Error *error)
{
    size_t count = evidence_count(labelling->evidence);
    bool *worded = allocate(count, sizeof *worded, error);
    if (!worded) return false;
    const SpokenWord *words = labelling->words;
    for (size_t i = 0, first = 0; i < count; i++) {
        asr_range span = span_of(labelling, i);
        double covered = 0;
        while (first < labelling->word_count && words[first].end < span.start) first++;
        for (size_t w = first; w < labelling->word_count && words[w].start < span.end; w++)
            covered += fmax(fmin(span.end, words[w].end) - fmax(span.start, words[w].start), 0);
        worded[i] = covered >= WORDED_SHARE * (span.end - span.start);
    }
    bool ok = clustering_find(&labelling->clustering, labelling->evidence, worded,
                              labelling->diarizer->settings.wanted, error);
    free(worded);
    return ok;
}

static int speaker_count(const Labelling *labelling)
{
    return MAX(labelling->clustering.count, 1);
}

static bool attribute(Labelling *labelling, Error *error)
{
    size_t count = evidence_count(labelling->evidence);
    SpeakerClaim *claims = allocate(count, 2 * sizeof *claims, error);
    for (size_t i = 0; claims && i < count; i++) {
        asr_range span = span_of(labelling, i);
        SpeakerChoice chosen = labelling->clustering.assignments[i];
        claims[2 * i] = (SpeakerClaim){span.start, span.end, chosen.speaker, chosen.probability};
        claims[2 * i + 1] =
            (SpeakerClaim){span.start, span.end, chosen.rival, 1 - chosen.probability};
    }
    bool ok = claims && attribute_words(labelling->words, labelling->word_count, claims, 2 * count,
                                        speaker_count(labelling), error);
    if (ok) {
        attribute_ensure_speakers(labelling->words, labelling->word_count, claims, 2 * count,
                                  labelling->diarizer->settings.wanted.least);
    }
    free(claims);
    return ok;
}

static bool is_taken(char *const *labels, const char *label)
{
    for (int s = 0; s < MAX_SPEAKERS; s++) {
        if (labels[s] && strcmp(labels[s], label) == 0) return true;
    }
    return false;
}

static bool number_speaker(char **labels, int speaker, Error *error)
{
    for (int number = 1; !labels[speaker]; number++) {
        char label[32];
        snprintf(label, sizeof label, SPEAKER_NAME, number);
        if (is_taken(labels, label)) continue;
        labels[speaker] = text_format(error, "%s", label);
        if (!labels[speaker]) return false;
    }
    return true;
}

/* Strangers are numbered in the order in which their words come. */
static bool name_speakers(const Labelling *labelling, Error *error)
{
    Diarizer *diarizer = labelling->diarizer;
    const KnownVoice *lists[] = {diarizer->settings.voices, diarizer->own_voices};
    const char *names[MAX_SPEAKERS] = {0};
    voices_recognize(lists, COUNT_OF(lists), &labelling->clustering, labelling->evidence, names);
    bool ok = true;
    for (int s = 0; ok && s < MAX_SPEAKERS; s++)
        ok = !names[s] || (diarizer->labels[s] = text_format(error, "%s", names[s]));
    for (size_t w = 0; ok && w < labelling->word_count; w++)
        ok = number_speaker(diarizer->labels, labelling->words[w].speaker, error);
    for (size_t i = 0; ok && i < evidence_count(labelling->evidence); i++)
        ok = number_speaker(diarizer->labels, labelling->clustering.assignments[i].speaker, error);
    return ok;
}

static bool make_turns(const Labelling *labelling, Error *error)
{
    Buffer *turns = &labelling->diarizer->turns;
    size_t latest[MAX_SPEAKERS] = {0}; /* each speaker's last turn, from 1 */
    for (size_t i = 0; i < evidence_count(labelling->evidence) && !turns->failed; i++) {
        int speaker = labelling->clustering.assignments[i].speaker;
        asr_range span = span_of(labelling, i);
        asr_turn *turn = latest[speaker] ? (asr_turn *)turns->data + latest[speaker] - 1 : NULL;
        if (turn && span.start - turn->end < TURN_PAUSE) {
            turn->end = fmax(turn->end, span.end);
            continue;
        }
        buffer_append(turns,
                      &(asr_turn){span.start, span.end, labelling->diarizer->labels[speaker]},
                      sizeof(asr_turn));
        latest[speaker] = turns->size / sizeof(asr_turn);
    }
    return buffer_check(turns, error);
}

static bool complete_analysis(Diarizer *diarizer, Error *error)
{
    VoiceAnalysis *analysis = &diarizer->analysis;
    const Segment *last = diarizer->drafts.first ? diarizer->drafts.last : NULL;
    if (!analysis->finished)
        analysis_stop_at(analysis, last ? last->public.end - diarizer->settings.offset : 0);
    while (!analysis->finished) {
        if (!analysis_step(analysis, true, error)) return false;
    }
    return true;
}

static bool label_drafts(Diarizer *diarizer, Error *error)
{
    SplitRules rules = diarizer->settings.split;
    Buffer list = {0};
    label_list_words(&diarizer->drafts, rules, &list);
    Labelling labelling = {diarizer, &diarizer->analysis.evidence, (SpokenWord *)list.data,
                           .word_count = list.size / sizeof(SpokenWord)};
    bool ok = buffer_check(&list, error) && cluster(&labelling, error) &&
              attribute(&labelling, error) && name_speakers(&labelling, error) &&
              make_turns(&labelling, error) &&
              label_segments(&diarizer->drafts, rules, labelling.words,
                             (const char *const *)diarizer->labels, error);
    clustering_free(&labelling.clustering);
    buffer_free(&list);
    return ok;
}

bool diarizer_finish(Diarizer *diarizer, SegmentQueue *out, Error *error)
{
    /* A step that failed has said so, and may have left the evidence half made. */
    bool ok = diarizer->analysis.failed ||
              (complete_analysis(diarizer, error) && label_drafts(diarizer, error));
    for (Segment *draft = diarizer->drafts.first; diarizer->settings.drops_words && draft;
         draft = draft->next) {
        segment_free_words(draft->public.words);
        draft->public.words = NULL;
    }
    /* Even without labels, the text is not lost. */
    segments_append(out, &diarizer->drafts);
    analysis_free(&diarizer->analysis);
    diarizer->shown = NULL;
    diarizer->finished = true;
    return ok;
}
