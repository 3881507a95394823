#include "train/tasks/voice/examples.h"

#include <stdlib.h>
#include <string.h>

#include "base/pool.h"
#include "base/random.h"
#include "base/text/utf8.h"
#include "data/corpus/excerpt.h"
#include "text/spoken/spoken_form.h"
#include "text/words.h"

enum { ROUND_ROWS = 32, SILENCES = 2 };

bool examples_read_texts(VoiceExamples *examples, const Corpus *corpus, NumberSpeller *speller,
                         Error *error)
{
    examples->items = allocate(corpus->manifest.count, sizeof *examples->items, error);
    for (size_t i = 0; examples->items && i < corpus->manifest.count; i++) {
        const Utterance *row = &corpus->manifest.rows[i];
        char *form = spoken_form(speller, row->text, error);
        if (!form) return false;
        examples->items[examples->count++] =
            (VoiceExample){row, corpus_samples(corpus, i), .form = form};
    }
    return examples->items;
}

typedef struct {
    int words;
    int usual, most; /* tokens: with the lexicon, and with each word in the longer of its forms */
} FormLength;

static FormLength measure_form(const Lexicon *lexicon, const char *form)
{
    FormLength length = {0, SILENCES, SILENCES};
    while (*form) {
        size_t size = spoken_word_size(form);
        const char *phonemes = size ? lexicon_find(lexicon, form, size) : NULL;
        int letters = 0, sounds = 0;
        length.words += size > 0;
        for (const char *end = form + MAX(size, 1); form < end; letters++)
            form += utf8_next(form, strnlen(form, 4), &(int32_t){0});
        for (; phonemes && *phonemes; phonemes = words_next(phonemes)) sounds++;
        length.usual += sounds ? sounds : letters;
        length.most += MAX(sounds, letters);
    }
    return length;
}

static bool analyse(VoiceExample *example, const MelBank *bank, const Lexicon *lexicon,
                    Error *error)
{
    float *samples = allocate(example->samples, sizeof *samples, error);
    if (!samples || !excerpt_read(example->row, samples, example->samples, error)) {
        free(samples);
        return false;
    }
    FormLength length = measure_form(lexicon, example->form);
    example->tokens = length.usual;
    bool ok = spectrum_analyse(bank, samples, example->samples, &example->frames, error) &&
              (length.words || FAIL(error, ASR_ERROR_FORMAT, "the text has no words")) &&
              (length.most <= example_frames(example) ||
               FAIL(error, ASR_ERROR_FORMAT, "%d tokens cannot be said in the %.2f s of speech",
                    length.most, example_frames(example) / SPECTRUM_FRAMES_PER_SECOND));
    if (!ok)
        error_prefix(error, "%s:%zu: %s", example->row->file, example->row->line,
                     example->row->audio);
    free(samples);
    return ok;
}

typedef struct {
    MelBank bank;
    const Lexicon *lexicon;
    VoiceExample *first;
    Error errors[ROUND_ROWS];
} AnalysisRound;

static void analyse_row(void *job, int task, int worker)
{
    (void)worker;
    AnalysisRound *round = job;
    if (analyse(&round->first[task], &round->bank, round->lexicon, &round->errors[task]))
        round->errors[task].status = ASR_OK;
}

static void example_free(VoiceExample *example)
{
    free(example->form);
    buffer_free(&example->frames);
    *example = (VoiceExample){0};
}

bool examples_read_audio(VoiceExamples *examples, const Lexicon *lexicon, int threads,
                         const Observer *observer, size_t *bad, Error *error)
{
    AnalysisRound round = {.lexicon = lexicon};
    mel_bank_init(&round.bank);
    Pool *pool = pool_create(MIN(threads, ROUND_ROWS), error);
    bool ok = pool;
    for (size_t first = 0; ok && first < examples->count; first += ROUND_ROWS) {
        size_t count = MIN(examples->count - first, ROUND_ROWS);
        round.first = examples->items + first;
        pool_run(pool, analyse_row, &round, (int)count);
        ok = progress_report(observer->progress, "measuring spectra", first + count,
                             examples->count, error);
        for (size_t i = 0; ok && i < count; i++) {
            const Error *verdict = &round.errors[i];
            ok = verdict->status == ASR_OK || verdict->status == ASR_ERROR_FORMAT;
            if (!ok) *error = *verdict;
            if (verdict->status != ASR_ERROR_FORMAT) continue;
            observer->note(observer->user, verdict);
            example_free(&round.first[i]);
            ++*bad;
        }
    }
    pool_free(pool);
    size_t kept = 0;
    for (size_t i = 0; i < examples->count; i++) {
        if (examples->items[i].row) examples->items[kept++] = examples->items[i];
    }
    examples->count = kept;
    return ok;
}

static bool list_symbols(const VoiceExamples *examples, const Lexicon *lexicon, VoiceConfig *config,
                         Error *error)
{
    Interner *symbols = &config->symbols, sounds = {0};
    bool ok = interner_add(symbols, SYMBOL_SILENCE, strlen(SYMBOL_SILENCE), error) >= 0 &&
              interner_add(symbols, " ", 1, error) >= 0;
    for (size_t i = 0; ok && i < examples->count; i++)
        ok = pronounce_list_symbols(lexicon, examples->items[i].form, symbols, &sounds, error);
    config->pauses = symbols->count;
    for (int32_t i = 0; ok && i < sounds.count; i++) {
        size_t size = 0;
        const char *sound = interner_get(&sounds, i, &size);
        ok = interner_add(symbols, sound, size, error) >= 0;
    }
    interner_free(&sounds);
    return ok && (symbols->count <= VOICE_MAX_SYMBOLS ||
                  FAIL(error, ASR_ERROR_FORMAT, "the texts have over %d different symbols",
                       VOICE_MAX_SYMBOLS));
}

static void fit_basis(const VoiceExamples *examples, const VoiceConfig *config, double frames,
                      VoiceObjective *objective)
{
    double variances[VOICE_CEPSTRA] = {0};
    voice_cosine_basis(objective->basis);
    for (const VoiceExample *one = examples->items; one < examples->items + examples->count;
         one++) {
        for (int t = 0; t < example_frames(one); t++) {
            SpeechFrame normal = voice_normalize(config, (const SpeechFrame *)one->frames.data + t);
            for (int k = 0; k < VOICE_CEPSTRA; k++) {
                float cepstrum = 0;
                for (int band = 0; band < SPECTRUM_BANDS; band++)
                    cepstrum += objective->basis[k][band] * normal.bands[band];
                variances[k] += cepstrum * cepstrum / frames;
            }
        }
    }
    voice_scale_basis(objective->basis, variances);
}

bool examples_describe(const VoiceExamples *examples, const Lexicon *lexicon, VoiceConfig *config,
                       VoiceObjective *objective, Error *error)
{
    double bands[SPECTRUM_BANDS] = {0}, pitch = 0, frames = 0, tokens = 0;
    for (const VoiceExample *one = examples->items; one < examples->items + examples->count;
         one++) {
        const SpeechFrame *frame = (const SpeechFrame *)one->frames.data;
        for (int t = 0; t < example_frames(one); t++, frame++) {
            for (int band = 0; band < SPECTRUM_BANDS; band++) bands[band] += frame->bands[band];
            pitch += frame->pitch;
        }
        frames += example_frames(one);
        tokens += one->tokens;
        config->longest_tokens = MAX(config->longest_tokens, one->tokens);
    }
    for (int band = 0; band < SPECTRUM_BANDS; band++)
        config->band_means[band] = (float)(bands[band] / frames);
    config->pitch_mean = (float)(pitch / frames);
    config->frames_per_token = frames / tokens;
    fit_basis(examples, config, frames, objective);
    return list_symbols(examples, lexicon, config, error);
}

void examples_free(VoiceExamples *examples)
{
    for (size_t i = 0; i < examples->count; i++) example_free(&examples->items[i]);
    free(examples->items);
    *examples = (VoiceExamples){0};
}

static void note_offsets(BatchStore *store)
{
    buffer_append(&store->token_offsets, &(int){(int)(store->tokens.size / sizeof(int32_t))},
                  sizeof(int));
    buffer_append(&store->frame_offsets, &(int){(int)(store->frames.size / sizeof(SpeechFrame))},
                  sizeof(int));
}

bool batch_store_fill(BatchStore *store, const VoiceExamples *examples, const size_t *indices,
                      size_t count, Pronunciation how, Error *error)
{
    Buffer *buffers[] = {&store->tokens, &store->frames, &store->token_offsets,
                         &store->frame_offsets};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_truncate(buffers[i], 0);
    note_offsets(store);
    int32_t silence = TOKEN_SILENCE;
    for (size_t i = 0; i < count; i++) {
        const VoiceExample *example = &examples->items[indices[i]];
        how.key = random_mix(how.key, i);
        buffer_append(&store->tokens, &silence, sizeof silence);
        if (!pronounce(&how, example->form, &store->tokens, error)) return false;
        buffer_append(&store->tokens, &silence, sizeof silence);
        for (int t = 0; t < example_frames(example); t++) {
            SpeechFrame frame =
                voice_normalize(how.config, (const SpeechFrame *)example->frames.data + t);
            buffer_append(&store->frames, &frame, sizeof frame);
        }
        note_offsets(store);
    }
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        if (!buffer_check(buffers[i], error)) return false;
    }
    store->batch = (VoiceBatch){
        {(const int32_t *)store->tokens.data, {(int)count, (const int *)store->token_offsets.data}},
        (const SpeechFrame *)store->frames.data,
        {(int)count, (const int *)store->frame_offsets.data}};
    return true;
}

void batch_store_free(BatchStore *store)
{
    buffer_free(&store->tokens);
    buffer_free(&store->frames);
    buffer_free(&store->token_offsets);
    buffer_free(&store->frame_offsets);
}
