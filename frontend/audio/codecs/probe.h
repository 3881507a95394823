/* What ffprobe says of a recording. */
#ifndef ASR_FRONTEND_AUDIO_CODECS_PROBE_H
#define ASR_FRONTEND_AUDIO_CODECS_PROBE_H

#include "frontend/audio/codecs/child.h"
#include "frontend/audio/tracks.h"

typedef struct {
    Tracks tracks;
    double origin;              /* the timestamp at which its first stream, of any kind, starts */
    double duration;            /* 0 unless the container states it */
    bool unheard;               /* some track has no audio in the part that was examined */
    double counted[MAX_TRACKS]; /* the seconds of each track by the header of an AVI, or else 0 */
} Probe;

/* Reads the output of ffprobe, run with PROBE_ARGUMENTS, to its end. */
bool probe_read(Source *output, Probe *probe, Error *error);

#define PROBE_ARGUMENTS                                                                            \
    "-of", "json", "-select_streams", "a", "-show_entries",                                        \
        ("format=format_name,start_time,duration:stream=channels,duration:"                        \
         "stream_disposition=default:stream_tags=language")

#endif
