/* Cuts a session's audio into turns, where the speech pauses or the client commits. A live job
 * hears them, and its words are sent as they become sure. There is one turn at a time, and audio
 * waits while it is finished, so the turns and their text do not depend on the audio's pace. */
#ifndef ASR_SERVER_REALTIME_TURNS_H
#define ASR_SERVER_REALTIME_TURNS_H

#include "server/realtime/config.h"
#include "server/realtime/events.h"

typedef enum { TURN_NONE, TURN_OPEN, TURN_COMMITTED } TurnStage;

/* Start from the first three fields. Places are in samples from the session's start. */
typedef struct {
    Service *service;
    const SessionConfig *config;
    Events *events;

    Buffer held;      /* floats that no turn has had; the caller appends to them */
    int64_t first;    /* the place of the first of them */
    int64_t judged;   /* where the audio has been looked at up to */
    int64_t last_cut; /* where the buffer was last committed or cleared */
    asr_detector *detector;
    int64_t detector_start;
    char language[16]; /* that an earlier turn has shown, or empty */
    EventId previous;

    Order order;
    asr_options *options; /* of the order; NULL if there is none */
    bool keeps_order;     /* for the next turn, which then has this one as context */

    /* Of the present turn: */
    TurnStage stage;
    EventId item;
    bool has_room, was_detected;
    int64_t start, speech_end;
    double committed_at;
    Buffer text;
    json_t *logprobs; /* NULL unless they are wanted */
} Turns;

/* A failure of any of these ends the session. */

/* Sends the news of the present turn, and looks at the audio that has come. */
bool turns_advance(Turns *turns, Fault *fault);

/* Whether it is done with what it was given. Add audio, commit and clear only then. */
bool turns_are_ready(const Turns *turns);

/* Of the session's audio, and of that since the last commit or clearing. */
double turns_seconds(const Turns *turns);
double turns_uncommitted_seconds(const Turns *turns);

bool turns_commit(Turns *turns, Fault *fault);
void turns_clear(Turns *turns);

/* Has the next turn begin afresh, with the settings as they are now. */
void turns_restart(Turns *turns, bool keeps_language);
void turns_free(Turns *turns);

#endif
