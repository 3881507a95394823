#include "diarize/label.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/options/speaker_count.h"
#include "text/words.h"

static bool stays_whole(const asr_segment *segment, SplitRules rules)
{
    return rules.whole || !segment->words;
}

void label_list_words(const SegmentQueue *segments, SplitRules rules, Buffer *words)
{
    for (const Segment *segment = segments->first; segment; segment = segment->next) {
        const asr_segment *own = &segment->public;
        const asr_word all = {NULL, own->text, own->start, own->end, 0};
        for (const asr_word *word = stays_whole(own, rules) ? &all : own->words; word;
             word = word->next)
            buffer_append(words, &(SpokenWord){word->start, word->end, word->text, 0},
                          sizeof(SpokenWord));
    }
}

static bool has_letters(const char *text)
{
    while (*text && !word_character_size(text)) text++;
    return *text;
}

/* Where one part of a segment ends and the next begins. */
typedef struct {
    const asr_word *word;
    size_t byte, token;
} SplitPoint;

static void drop_words_from(Segment *segment, size_t count)
{
    asr_word *last = (asr_word *)segment->public.words;
    while (--count) last = (asr_word *)last->next;
    segment_free_words(last->next);
    last->next = NULL;
    segment->public.end = fmax(last->end, segment->public.start);
}

/* Moves the words after the first `count`, which begin at `point`, to a new segment after it. */
static bool split(SegmentQueue *queue, Segment *segment, size_t count, SplitPoint point,
                  Error *error)
{
    asr_segment *first = &segment->public, rest = *first;
    rest.words = point.word;
    rest.start = fmax(point.word->start, first->start);
    rest.end = fmax(rest.end, rest.start);
    rest.text += point.byte;
    rest.tokens += point.token;
    rest.token_count -= point.token;
    rest.alternatives = NULL;
    Segment *second = segment_copy(&rest, error);
    if (!second) return false;
    second->window_end = segment->window_end;
    second->next = segment->next;
    segment->next = second;
    if (queue->last == segment) queue->last = second;
    ((char *)first->text)[point.byte] = '\0';
    first->token_count = point.token;
    drop_words_from(segment, count);
    return true;
}

/* Finds the first change of speaker, and returns the number of words before it. Punctuation that
 * stands alone changes nothing, and so no part is blank. */
static size_t find_change(const asr_segment *segment, const SpokenWord *words, int *speaker,
                          SplitPoint *point)
{
    const char *text = segment->text, *rest = text;
    size_t count = 0;
    bool begun = false;
    *speaker = words->speaker;
    for (const asr_word *word = segment->words; word; word = word->next, count++) {
        const char *bare = word->text + strspn(word->text, " "), *found = strstr(rest, bare);
        if (!found) continue;
        rest = found + strlen(bare);
        if (!has_letters(bare)) continue;
        if (begun && words[count].speaker != *speaker) {
            while (found[-1] == ' ') found--;
            *point = (SplitPoint){word, (size_t)(found - text), 0};
            break;
        }
        *speaker = words[count].speaker;
        begun = true;
    }
    return count;
}

bool label_segments(SegmentQueue *segments, SplitRules rules, const SpokenWord *words,
                    const char *const *names, Error *error)
{
    bool ok = true;
    for (Segment *segment = segments->first; ok && segment; segment = segment->next) {
        const asr_segment *own = &segment->public;
        int speaker = words->speaker;
        SplitPoint point = {0};
        size_t count = stays_whole(own, rules) ? 1 : find_change(own, words, &speaker, &point);
        words += count;
        if (own->speaker) {
            for (; point.word; point.word = point.word->next) words++;
            continue;
        }
        if (point.word && rules.token_at) point.token = rules.token_at(rules.user, own, point.byte);
        ok = (!point.word || split(segments, segment, count, point, error)) &&
             segment_set_speaker(segment, names[speaker], error);
    }
    return ok;
}

/* Returns how many speakers there are. */
static int claims_of_turns(const TranscriptSummary *summary, SpeakerClaim *claims,
                           const char **names)
{
    int count = 0;
    for (size_t i = 0; i < summary->turn_count; i++) {
        const asr_turn *turn = &summary->turns[i];
        int speaker = 0;
        while (speaker < count && strcmp(names[speaker], turn->speaker) != 0) speaker++;
        if (speaker == MAX_SPEAKERS) speaker--;
        if (speaker == count) names[count++] = turn->speaker;
        claims[i] = (SpeakerClaim){turn->start, turn->end, speaker, 1};
    }
    return count;
}

bool label_by_turns(Transcript *transcript, Error *error)
{
    const TranscriptSummary *summary = &transcript->summary;
    SpeakerClaim *claims = allocate(summary->turn_count, sizeof *claims, error);
    if (!claims) return false;
    char first[32];
    snprintf(first, sizeof first, SPEAKER_NAME, 1);
    const char *names[MAX_SPEAKERS] = {first};
    int count = claims_of_turns(summary, claims, names);
    SplitRules rules = {.whole = transcript->is_subtitles};
    bool had_names = false;
    for (const Segment *segment = transcript->segments.first; segment; segment = segment->next)
        had_names |= segment->public.speaker != NULL;
    Buffer list = {0};
    label_list_words(&transcript->segments, rules, &list);
    SpokenWord *words = (SpokenWord *)list.data;
    bool ok = buffer_check(&list, error) &&
              attribute_words(words, list.size / sizeof *words, claims, summary->turn_count,
                              count ? count : 1, error) &&
              label_segments(&transcript->segments, rules, words, names, error);
    buffer_free(&list);
    free(claims);
    TranscriptSummary without_turns = *summary;
    without_turns.turn_count = 0;
    return ok && (!had_names || transcript_end(transcript, &without_turns, error));
}
