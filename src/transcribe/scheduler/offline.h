/* Recognition for a trainer's validation and reports, through the scheduler that users run. One
 * thread at a time may use an Offline. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_OFFLINE_H
#define ASR_TRANSCRIBE_SCHEDULER_OFFLINE_H

#include "data/manifest/manifest.h"
#include "transcribe/scheduler/scheduler.h"

typedef struct Offline Offline;

/* Borrows the model, whose float values may change between calls, and `interrupted`, which may be
 * NULL. A model that takes a language gets that of each row. */
Offline *offline_create(const Model *model, int task, DeviceChoice device, int beam,
                        const atomic_bool *interrupted, Error *error);

/* The one that is detected in most rows. */
bool offline_commonest_language(Offline *offline, const Utterance *rows, size_t count,
                                const ModelLanguage **language, Error *error);

/* With the model's default decoder. The caller frees each of texts[count], which have no spaces
 * around them; after a failure they are all NULL. */
bool offline_transcribe(Offline *offline, const Utterance *rows, size_t count, char **texts,
                        Error *error);

/* For other work on a row, such as a plot. The settings last until the next call. */
Scheduler *offline_scheduler(const Offline *offline);
const Settings *offline_settings_for(Offline *offline, const Utterance *row);

/* Accepts NULL. */
void offline_free(Offline *offline);

#endif
