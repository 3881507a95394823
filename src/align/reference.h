/* A transcript that already exists, which takes its times from a recogniser's hypothesis. */
#ifndef ASR_ALIGN_REFERENCE_H
#define ASR_ALIGN_REFERENCE_H

#include "align/match.h"
#include "align/spelling.h"
#include "base/text/lines.h"
#include "transcript/documents/document.h"

/* What the text says of a word. */
typedef enum {
    WORD_SPEECH,
    WORD_HEADING, /* or a direction on a line of its own; only the audio can tell */
    WORD_REMARK,  /* in parentheses or between stars; likewise */
    WORD_NOTE,    /* in other brackets, and never spoken */
} WordRole;

/* What the audio says of it. The last two are left out, and take no time. */
typedef enum { FATE_SPOKEN, FATE_MISHEARD, FATE_ASIDE, FATE_UNSPOKEN } WordFate;

typedef struct {
    const Cue *source; /* its line, or NULL */
    Seam seam;         /* before it */
    WordRole role;
    WordFate fate;
    size_t first, end; /* the heard characters that it takes; none if it matched none */
} WordOrigin;

/* Start from {0}, and call reference_free even after a failure. */
typedef struct {
    asr_word *words; /* as the user wrote them; the last of each segment has no `next` */
    WordOrigin *origins;
    size_t word_count, word_capacity, origin_capacity;
    Buffer ends;       /* of size_t: the count of words at the end of each segment */
    SpelledText given; /* with a word for each of `words` */
    SpelledText heard;

    /* The caller may set these. */
    double audio_start; /* of the part that is heard */
    Buffer missed;      /* of asr_range: what may be speech, but was not recognised */
    bool is_script;     /* so that what was not spoken is left out */

    /* What reference_read found. */
    DocumentKind kind;
    char *content;
    Cues lines; /* that the words come from */
    Cues cues;  /* of subtitles, as they are written; those with speech are among `lines` */

    /* Once it is timed. */
    double matched_share; /* of the given characters */
    char *retimed;        /* the content of subtitles, from align_transcript */
    bool belongs;         /* enough matched to believe that the rest was not spoken */
    bool is_timed, out_of_memory;
} Reference;

/* Reads a script, subtitles or a transcript; "-" is standard input. Set `is_script` first, or else
 * names and directions are words. */
bool reference_read(Reference *reference, const char *path, Error *error);

/* The same for a text as document_load gives it, which it takes over. */
bool reference_parse(Reference *reference, char *content, const char *path, Error *error);

/* In place of reference_read: add trimmed lines, or cues that outlast the reference, of which at
 * least one has a word, and then finish. */
bool reference_add_line(Reference *reference, TextSpan line, Error *error);
bool reference_add_cue(Reference *reference, const Cue *cue, Error *error);
void reference_finish(Reference *reference);

/* Whether a sentence ends with the word at `index`. */
bool reference_ends_sentence(const Reference *reference, size_t index);

static inline bool reference_keeps(const Reference *reference, size_t index)
{
    return reference->origins[index].fate < FATE_ASIDE;
}

/* How many letters of the words from `first` to before `end` were matched. */
double reference_matched_letters(const Reference *reference, size_t first, size_t end);

/* Takes the timed words of each recognised segment, in order. */
void reference_add_hypothesis(Reference *reference, const asr_segment *segment);

/* Sets the words' times, probabilities and fates, once it has the whole hypothesis of `duration`
 * seconds. */
bool reference_time(Reference *reference, double duration, Error *error);

void reference_free(Reference *reference);

#endif
