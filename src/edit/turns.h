/* Keeps a transcript's turns, which RTTM is written from, in step with its segments' speakers. */
#ifndef ASR_EDIT_TURNS_H
#define ASR_EDIT_TURNS_H

#include "transcript/transcript.h"

/* `added` are about to take the place of `removed`, which have left the transcript. */
bool turns_follow(Transcript *transcript, const SegmentQueue *removed, const SegmentQueue *added,
                  Error *error);

#endif
