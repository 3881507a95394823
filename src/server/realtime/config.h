/* A live session's settings, in the two shapes that OpenAI's API has had. */
#ifndef ASR_SERVER_REALTIME_CONFIG_H
#define ASR_SERVER_REALTIME_CONFIG_H

#include "server/realtime/pcm.h"
#include "server/service.h"

typedef struct {
    bool is_on;
    double threshold, prefix_ms, silence_ms;
} TurnDetection;

/* Start from the first field. */
typedef struct {
    bool is_beta;
    PcmFormat format;
    TurnDetection detection;
    bool has_logprobs;
    json_t *transcription; /* as the client has set it */
    json_t *warnings;      /* of the last update: what was not done as it was asked */

    /* These follow from the rest. */
    int model;
    double interval;
    asr_options *options;
} SessionConfig;

/* `model` may be NULL. Call session_config_free even if it fails. */
bool session_config_init(SessionConfig *config, Service *service, const char *model, Fault *fault);

/* Applies an event's "session". If that is refused, nothing changes. */
bool session_config_update(SessionConfig *config, Service *service, json_t *session, Fault *fault);

/* Whether the client has left the language to the server. */
bool session_config_leaves_language(const SessionConfig *config);

/* Whether it has named just one. */
bool session_config_names_language(const SessionConfig *config);

/* The "session" of an event. */
json_t *session_config_describe(const SessionConfig *config, const Service *service,
                                const char *id);

void session_config_free(SessionConfig *config);

#endif
