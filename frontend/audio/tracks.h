/* A file's audio tracks, and the order in which they are preferred. */
#ifndef ASR_FRONTEND_AUDIO_TRACKS_H
#define ASR_FRONTEND_AUDIO_TRACKS_H

#include "base/buffer.h"

enum { MAX_TRACKS = 64 };

typedef struct {
    char language[24]; /* its tag, or empty */
    int channels;      /* 0 if it holds no audio */
    bool is_default;
} AudioTrack;

typedef struct {
    AudioTrack items[MAX_TRACKS];
    int count;
} Tracks;

typedef struct {
    int items[MAX_TRACKS]; /* indices */
    int count;
} TrackOrder;

/* The tracks that may be heard, best first. `named` is a number from 1 or a language, and admits no
 * others. `languages` is a list with commas, which only come first. Either may be NULL. Fails, with
 * a list of the tracks, if there is none. */
bool tracks_order(const Tracks *tracks, const char *named, const char *languages, TrackOrder *order,
                  Error *error);

/* Fails, with a list of the tracks, unless that one is in one of the languages. */
bool tracks_check_match(const Tracks *tracks, int track, const char *languages, Error *error);

/* Refuses text that could name no track. */
bool tracks_check_name(const char *named, Error *error);

/* "track 2 of 2 (eng) is heard; ...", where `preferred` is the one that was first in order. The
 * caller frees it. */
char *tracks_describe_choice(const Tracks *tracks, int heard, int preferred, Error *error);

#endif
