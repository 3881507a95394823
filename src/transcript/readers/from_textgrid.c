/* Tiers become segments. "Ada segments" and "Ada words" are ours, and "Ada - words" is the Montreal
 * Forced Aligner's. Any other tier holds segments, and if there are several it names a speaker. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text/lines.h"
#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "transcript/readers/sources.h"
#include "transcript/readers/textgrid.h"
#include "transcript/subtitles/punctuation.h"

typedef enum { TIER_OTHER, TIER_SEGMENTS, TIER_WORDS, TIER_PHONES } TierKind;

/* Cuts the kind off a tier's name, which leaves its speaker. */
static TierKind take_kind(char *name)
{
    static const char *const kinds[] = {
        [TIER_SEGMENTS] = "segments", [TIER_WORDS] = "words", [TIER_PHONES] = "phones"};
    char *last = strrchr(name, ' ') ? strrchr(name, ' ') + 1 : name;
    for (TierKind kind = TIER_SEGMENTS; kind <= TIER_PHONES; kind++) {
        if (strcasecmp(last, kinds[kind]) != 0) continue;
        if (last - name >= 3 && strncmp(last - 3, " - ", 3) == 0) last -= 2;
        last[last > name ? -1 : 0] = '\0';
        return kind;
    }
    return TIER_OTHER;
}

static asr_word *list_words(const Cues *cues, Error *error)
{
    asr_word *words = allocate(cues->count, sizeof *words, error);
    for (size_t i = 0; words && i < cues->count; i++) {
        const Cue *cue = &cues->items[i];
        words[i] = (asr_word){NULL, cue->text, fmax(0, cue->start), fmax(0, cue->end), NAN};
    }
    return words;
}

static bool add_segments(Transcript *transcript, const Cues *segments, const Cues *word_cues,
                         const char *label, Error *error)
{
    asr_word *words = list_words(word_cues, error);
    bool ok = words != NULL;
    for (size_t i = 0, end = 0; ok && i < segments->count; i++) {
        const Cue *cue = &segments->items[i];
        while (end < word_cues->count && words[end].start + words[end].end < 2 * cue->start) end++;
        size_t first = end;
        while (end < word_cues->count && words[end].start + words[end].end <= 2 * cue->end) end++;
        const char *text = span_text(span_trim((TextSpan){cue->text, strlen(cue->text)}));
        ok = transcript_add_labelled(transcript, (asr_range){cue->start, cue->end}, text, label,
                                     words + first, end - first, error);
    }
    free(words);
    return ok;
}

static bool add_sentences(Transcript *transcript, const Cues *cues, const char *label, Error *error)
{
    asr_word *words = list_words(cues, error);
    Buffer text = {0};
    bool ok = words != NULL;
    for (size_t first = 0, i = 0; ok && i < cues->count; i++) {
        int32_t code = 0;
        utf8_next(words[i].text, strlen(words[i].text), &code);
        buffer_printf(&text, "%s%s", i == first || is_unspaced_script(code) ? "" : " ",
                      words[i].text);
        if (i + 1 < cues->count &&
            !ends_segment(words[i].text, words[i + 1].text, words[i + 1].start - words[i].end,
                          words[i].end - words[first].start))
            continue;
        ok = buffer_check(&text, error) &&
             transcript_add_labelled(transcript, (asr_range){words[first].start, words[i].end},
                                     text.data, label, words + first, i + 1 - first, error);
        buffer_truncate(&text, 0);
        first = i + 1;
    }
    buffer_free(&text);
    free(words);
    return ok;
}

/* The words that go with a tier of segments, which are then taken; else none. */
static Cues take_words(Grid *grid, TierKind *kinds, const char *speaker, bool is_only)
{
    for (size_t i = 0; i < grid->count; i++) {
        const char *name = grid->tiers[i].name;
        if (kinds[i] != TIER_WORDS || (strcmp(name, speaker) != 0 && (*name || !is_only))) continue;
        kinds[i] = TIER_PHONES;
        return grid->tiers[i].cues;
    }
    return (Cues){0};
}

static bool add_tiers(Grid *grid, Transcript *transcript, Error *error)
{
    TierKind kinds[MAX_TIERS];
    size_t texts = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < grid->count; i++) {
        Tier *tier = &grid->tiers[i];
        kinds[i] = tier->cues.count ? take_kind(tier->name) : TIER_PHONES;
        texts += kinds[i] <= TIER_SEGMENTS;
        for (size_t k = 0; ok && k < tier->cues.count; k++)
            ok = cue_check_order(&tier->cues.items[k], grid->path, error);
    }
    for (size_t i = 0; ok && i < grid->count; i++) {
        const Tier *tier = &grid->tiers[i];
        if (kinds[i] > TIER_SEGMENTS) continue;
        Cues words = take_words(grid, kinds, tier->name, texts == 1);
        ok = add_segments(transcript, &tier->cues, &words,
                          kinds[i] == TIER_SEGMENTS || texts > 1 ? tier->name : NULL, error);
    }
    for (size_t i = 0; ok && i < grid->count; i++) {
        if (kinds[i] == TIER_WORDS)
            ok = add_sentences(transcript, &grid->tiers[i].cues, grid->tiers[i].name, error);
    }
    return ok;
}

bool transcript_from_textgrid(char *text, const char *name, Transcript *transcript, Error *error)
{
    Grid *grid = grid_parse(text, name, error);
    bool ok = grid && add_tiers(grid, transcript, error);
    if (ok) transcript->summary.duration = fmax(0, grid->end);
    grid_free(grid);
    return ok;
}
