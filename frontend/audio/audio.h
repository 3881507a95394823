/* Reads a recording as a stream of 16 kHz mono samples, in constant memory. docs/audio.md lists
 * the formats.
 *
 * A reader belongs to one thread at a time, and any number may be open. Errors begin with the
 * file's name. A signal that interrupts a wait for a pipe or for ffmpeg fails the call with
 * ASR_ERROR_CANCELLED. After a failure, every later read fails in the same way. */
#ifndef ASR_FRONTEND_AUDIO_AUDIO_H
#define ASR_FRONTEND_AUDIO_AUDIO_H

#include "base/error.h"

enum { AUDIO_MIN_RATE = 1000, AUDIO_MAX_RATE = 768000, AUDIO_MAX_CHANNELS = 64 };

typedef struct AudioReader AudioReader;

/* `path` is a file, a pipe, or "-" for standard input. On a pipe this waits for the header. */
AudioReader *audio_open(const char *path, Error *error);

/* Which of a file's several audio tracks to hear. */
typedef struct {
    const char *named;     /* a number from 1 or a language, which the file must have; or NULL */
    const char *languages; /* to prefer, with commas; or NULL */
    bool must_match;       /* of several, one that neither picks out is not guessed at */
    /* Reads a track for as long as it likes, and rates its speech from 0, for none, to 1, for
     * enough. A track that breaks off just ends. NULL if the first choice is to be trusted. */
    bool (*rate_speech)(void *user, AudioReader *trial, double *rating, Error *error);
    void *user;
} TrackWish;

/* Hears the most preferred track that has speech, where audio_open hears the default one. */
AudioReader *audio_open_track(const char *path, TrackWish wish, Error *error);

/* The track that is heard, from 1; or 0 if there is only one. */
int audio_track(const AudioReader *reader);

/* A line that states that choice, or NULL. */
const char *audio_notice(const AudioReader *reader);

int audio_channels(const AudioReader *reader);

/* Only before the first read. Counts from 1; 0 mixes them, as by default. */
bool audio_select_channel(AudioReader *reader, int channel, Error *error);

/* Only before the first read. Where the input cannot seek, it is read and discarded. A start
 * beyond the end is an error. */
bool audio_seek(AudioReader *reader, double seconds, Error *error);

/* Only before the first read, and after any seek. Silences the selected channel where it holds only
 * what leaks in from the others. This reads a minute ahead. If it is a copy of an earlier channel,
 * the notice then says that instead. */
bool audio_remove_bleed(AudioReader *reader, Error *error);

/* Gives up to `capacity` > 0 finite samples, with full scale at 1; *count is 0 at the end. Only a
 * pipe gives fewer before the end, when more would mean waiting. A recording that breaks off gives
 * every sample before the break, and then the next call fails with the time and the cause. */
bool audio_read(AudioReader *reader, float *samples, size_t capacity, size_t *count, Error *error);

/* After a break in a file, lets ffmpeg go on from there, since it passes over damage that our own
 * decoders stop at. If this fails, the reader can only be closed. */
bool audio_go_past_break(AudioReader *reader);

/* False when reading about 0.1 s more would probably wait for a pipe. Always true for a file. */
bool audio_ready(const AudioReader *reader);

/* The header's claim for the whole recording, in seconds; 0 if it is unknown or implausible. */
double audio_duration(const AudioReader *reader);

/* Accepts NULL. Ends and reaps any child process. */
void audio_close(AudioReader *reader);

#endif
