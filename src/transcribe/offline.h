/* Recognition for a trainer's validation and reports, through the scheduler that users run. One
 * thread at a time may use an Offline. */
#ifndef ASR_TRANSCRIBE_OFFLINE_H
#define ASR_TRANSCRIBE_OFFLINE_H

#include "data/manifest.h"
#include "models/model.h"
#include "models/native/config.h"
#include "text/tokenizer.h"
#include "transcribe/settings.h"

typedef struct Offline Offline;

/* Borrows the network, whose float values may change between calls, the tokenizer, and
 * `interrupted`, which may be NULL. */
Offline *offline_create_on(const NativeConfig *config, const Transformer *network,
                           const Tokenizer *tokenizer, DeviceChoice device, int beam,
                           const atomic_bool *interrupted, Error *error);

static inline Offline *offline_create(const NativeConfig *config, const Transformer *network,
                                      const Tokenizer *tokenizer, int threads, int beam,
                                      const atomic_bool *interrupted, Error *error)
{
    return offline_create_on(config, network, tokenizer, (DeviceChoice){.threads = threads}, beam,
                             interrupted, error);
}

/* The same for an open model, which hears each row in the row's own language. */
Offline *offline_borrow(const Model *model, int task, DeviceChoice device, int beam,
                        const atomic_bool *interrupted, Error *error);

/* The place in whisper_languages of the one that most rows were heard in. */
bool offline_commonest_language(Offline *offline, const Utterance *rows, size_t count,
                                int *language, Error *error);

/* With the model's default decoder. The caller frees each of texts[count], which have no spaces
 * around them; after a failure they are all NULL. */
bool offline_transcribe(Offline *offline, const Utterance *rows, size_t count, char **texts,
                        Error *error);

/* Appends what `asr plot` draws. */
bool offline_picture(Offline *offline, const Utterance *row, Buffer *png, Error *error);

/* Accepts NULL. */
void offline_free(Offline *offline);

#endif
