/* A recording as a queue of unclamped log-mel frames, from a file or from pushed samples. */
#ifndef ASR_TRANSCRIBE_WINDOWS_FRAMES_H
#define ASR_TRANSCRIBE_WINDOWS_FRAMES_H

#include "frontend/features/log_mel.h"
#include "transcribe/windows/track.h"

typedef struct {
    MelConfig mel;
    double start, end;  /* the part that is wanted; `end` may be NAN */
    bool two_passes;    /* no frame is offered until the whole recording's peak is known */
    int channel;        /* of a file, from 1; 0 for their mix */
    int vad_bins;       /* of a second queue, or 0; not with two passes */
    TrackRequest track; /* for a file; read only by frames_open */
    bool no_bleed;      /* see audio_remove_bleed */
    bool keeps_samples; /* for another model's frontend */
} FrameSettings;

typedef struct {
    FrameSettings settings;
    AudioReader *reader; /* NULL for pushed audio, and once a file has been read */
    LogMel *mel, *vad_mel;
    int64_t to_skip, to_take, taken; /* samples */
    double claimed_duration;
    int channels;
    char *notice; /* of which track is heard, or NULL */
    Buffer *tap;  /* optional: it gets a copy of the samples that are taken */
    bool audio_ended;
    Error error; /* why the audio broke off, if it did */

    FILE *spool; /* the first pass's frames, until they have all been read back */
    float peak;  /* of the first pass */

    Buffer queue;     /* [frame][bins] */
    Buffer vad_queue; /* the same frames, with the detector's bins */
    int64_t first;    /* the number of the queue's first frame */

    Buffer samples; /* if they are kept, from the frame `first_kept` on */
    int64_t first_kept;
} Frames;

/* `path` is NULL for audio that will be pushed. Call frames_close even if this fails. */
bool frames_open(Frames *frames, FrameSettings settings, const char *path, Error *error);
void frames_close(Frames *frames);

bool frames_push(Frames *frames, const float *samples, size_t count, Error *error);
void frames_end_audio(Frames *frames);

/* Reads towards having `count` frames queued, for a short time. Waits for a pipe only if it may.
 * True once they are there, or once no more will come. */
bool frames_fill(Frames *frames, int count, bool may_wait);

int frames_queued(const Frames *frames);
void frames_drop(Frames *frames, int count);

/* The MEL_HOP samples of a frame that has been queued, unless they have been forgotten. */
const float *frames_samples(const Frames *frames, int64_t frame);
void frames_forget_samples(Frames *frames, int64_t before_frame);

/* Whether the queue holds all that is left. */
bool frames_complete(const Frames *frames);

double frames_duration(const Frames *frames);

#endif
