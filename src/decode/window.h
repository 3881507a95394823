/* What a slot is asked to decode. */
#ifndef ASR_DECODE_WINDOW_H
#define ASR_DECODE_WINDOW_H

#include "decode/chunk_stream.h"
#include "decode/settings.h"
#include "decode/text_source.h"
#include "frontend/features/pauses.h"
#include "frontend/features/speech_range.h"

/* What a round of live text goes on from. */
typedef struct {
    const int32_t *tokens; /* that have been committed of its audio, and are forced */
    int token_count;
    int committed_frames; /* where that text ends */
    bool may_end;         /* with no new token */
    ChunkStream *stream;  /* for a decoder that streams chunks */
    bool closing;         /* no more audio will join that stream */
} LivePrefix;

enum { MAX_PASSAGES = 8 };

/* Parts of a window whose languages are identified one by one. */
typedef struct {
    FrameRange ranges[MAX_PASSAGES];
    int count;
} Passages;

/* What another model made of some audio, when it identified the language. */
typedef enum { OPINION_NONE, OPINION_SPEECH, OPINION_NOISE } SoundOpinion;

/* What it points to must last while it is in a slot. */
typedef struct {
    const Settings *settings; /* after settings_choose_decoder */
    MelFrames mel;
    int64_t first_frame; /* counted from the settings' start */
    float peak;          /* these two as in RawFrames */
    bool pad_with_zeros;
    const ModelLanguage *language; /* NULL to detect it */
    bool doubts_language;          /* which then only labels the text */
    SoundOpinion opinion;
    const LanguageChoice *language_choice; /* for that */
    Passages passages;                     /* too */
    const int32_t *earlier;
    size_t earlier_count;
    const PhraseTree *phrases; /* optional, like the next */
    const NgramModel *lm;
    int most_tokens;          /* 0 for as many as the model can write */
    int failures;             /* how many windows have failed on its audio */
    LivePrefix live;          /* zeroed unless the text is live */
    const TextSource *source; /* in place of audio; `mel` then has only its count */
    bool keeps_attention;     /* for a plot, whichever decoder makes the text */
} Window;

/* The time in the recording of something that starts, or ends, at a frame of the window. They
 * differ where audio was left out. */
double window_time(const Window *window, int frame);
double window_end_time(const Window *window, int frame);

#endif
