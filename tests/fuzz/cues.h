/* What is promised of cues once they are cleaned and settled. */
#ifndef ASR_TESTS_FUZZ_CUES_H
#define ASR_TESTS_FUZZ_CUES_H

#include <math.h>
#include <string.h>

#include "base/text/utf8.h"
#include "prepare/cue_times.h"
#include "tests/fuzz/input.h"
#include "transcript/documents/spoken_text.h"

static inline void check_cell(const char *text)
{
    if (text && (!*text || !utf8_valid(text, strlen(text)) || strpbrk(text, "\t\r\n"))) abort();
}

static inline void check_cues(Cues *cues, Cues *translations, Cleaning cleaning)
{
    enum { DURATION = 100 };
    Error error;
    if (!cues_keep_spoken(cues, cleaning, &error) ||
        !cues_keep_spoken(translations, cleaning, &error))
        abort();
    bool is_timed = cues->count && !isnan(cues->items[0].start);
    if (is_timed) cues_settle(cues, DURATION);
    if (is_timed && !cues_translate(cues, translations, &error)) abort();
    double reached = 0;
    for (size_t i = 0; i < cues->count; i++) {
        Cue *cue = &cues->items[i];
        check_cell(cue->text);
        check_cell(cue->speaker);
        check_cell(cue->translation);
        if (is_timed) cue_check_length(cue, cue->end - cue->start);
        if (!is_timed || cue->doubt) continue;
        if (!(cue->start >= reached && cue->end > cue->start && cue->end <= DURATION)) abort();
        reached = cue->end;
    }
}

#endif
