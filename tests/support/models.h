/* The small random Whisper that tests/reference/whisper_random.py writes, and ways to run it. */
#ifndef ASR_TESTS_SUPPORT_MODELS_H
#define ASR_TESTS_SUPPORT_MODELS_H

#include "decode/decoder.h"
#include "models/registry/registry.h"
#include "tests/support/numbers.h"

#define RANDOM_MODEL "tests/fixtures/whisper-random"

enum { SIGNAL_SAMPLES = 5 * ASR_SAMPLE_RATE };

/* Sends packed weights to the scratch folder. The hub's cache stays where it was. */
void use_scratch_cache(void);

/* Stays open until the program exits. */
const Model *random_whisper(bool quantized);

/* One of its languages. */
const ModelLanguage *random_language(const char *code);

/* The chirp that the stored results were computed from: SIGNAL_SAMPLES values. */
const float *signal_samples(void);

/* Its unclamped frames, with a second of silence after it. They last until the next call. */
MelFrames signal_frames(int bins);

/* The same as the encoder takes them: clamped, scaled, and cut or padded to `frames`. */
Tensor signal_input(Context *context, int bins, int frames);

Context context_open(int threads, bool quantized);

/* Fails the test if any op failed. */
void context_close(Context *context);

/* Teacher forcing on a batch: the logits of every token. */
Tensor forced_logits(Context *context, const Transformer *network, Tensor encoded,
                     Sequences encoded_sequences, const int32_t *tokens, Sequences sequences);

/* From "name=value" words, such as "beam=1 precision=f32". They last until the program exits. The
 * random model hears no speech, so "no-vad" is on unless it is set to false. A slot can take
 * them as they are. */
const asr_options *options_of(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
