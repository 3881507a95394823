/* The speakers of channels that are kept apart, each of which is one person. */
#ifndef ASR_API_RECORDING_SPEAKER_NAMES_H
#define ASR_API_RECORDING_SPEAKER_NAMES_H

#include "base/options/speaker_count.h"

/* With {0}, channels have no speakers. */
typedef struct {
    const char *list;    /* of the channels' names, with commas; or NULL */
    SpeakerCount wanted; /* 0 unless speakers were asked for */
} ChannelSpeakers;

typedef struct {
    char text[208];
} ChannelName;

bool channel_names_check(const char *list, Error *error);

/* Fails if the recording has too many channels for them, or too few. */
bool channel_speakers_fit(ChannelSpeakers speakers, const char *audio, int channels, Error *error);

/* From 1. `heard` is its job's label, or NULL. The name is empty if there is none. */
ChannelName channel_speaker(ChannelSpeakers speakers, int channel, const char *heard);

#endif
