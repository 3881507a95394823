#include "train/tasks/finetune/spelling.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"

enum { LEFT_OUT = -1, FINAL_SIGMA = 0x3c2, MOST_NAMED = 20 };

/* Beyond this share of the letters, the text is in another alphabet. */
#define MOST_LETTERS_LEFT_OUT 0.05

typedef struct {
    int32_t code, written; /* which is `code` unless the model lacks that */
    size_t count;
    const Utterance *first;
} Respelling;

typedef struct {
    const Model *model;
    Respelling *seen;
    size_t count, capacity;
    Buffer ids;
} Speller;

typedef struct {
    char text[5];
} CharacterText;

static CharacterText character_text(int32_t code)
{
    CharacterText out = {""};
    utf8proc_encode_char(code, (uint8_t *)out.text);
    return out;
}

static bool can_write(Speller *speller, int32_t code)
{
    const Model *model = speller->model;
    if (code == FINAL_SIGMA && model->tokens.final_sigma) return true;
    buffer_truncate(&speller->ids, 0);
    bool ok =
        tokenizer_encode(model->tokenizer, character_text(code).text, &speller->ids, &(Error){0});
    const int32_t *ids = (const int32_t *)speller->ids.data;
    for (size_t i = 0; ok && i < speller->ids.size / sizeof *ids; i++)
        ok = ids[i] != tokenizer_unknown(model->tokenizer);
    return ok;
}

static int32_t without_accents(int32_t code)
{
    int32_t parts[4];
    utf8proc_ssize_t count = utf8proc_decompose_char(
        code, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE | UTF8PROC_STRIPMARK, &(int){0});
    return count == 1 ? parts[0] : code;
}

static int32_t nearest(Speller *speller, int32_t code)
{
    bool apostrophe = code == 0x2018 || code == 0x2019 || code == 0x2bc;
    bool dash = utf8proc_category(code) == UTF8PROC_CATEGORY_PD;
    bool parts_words = dash || code == '/' || code == 0x2026;
    int32_t lower = utf8proc_tolower(code);
    const int32_t choices[] = {code,
                               lower,
                               without_accents(code),
                               without_accents(lower),
                               apostrophe ? '\'' : code,
                               dash ? '-' : code,
                               code == ';' ? ',' : code,
                               parts_words ? ' ' : code};
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        if (can_write(speller, choices[i])) return choices[i];
    }
    return LEFT_OUT;
}

static Respelling *find(Speller *speller, int32_t code, const Utterance *row, Error *error)
{
    for (size_t i = 0; i < speller->count; i++) {
        if (speller->seen[i].code == code) return &speller->seen[i];
    }
    if (!array_reserve(&speller->seen, &speller->capacity, speller->count + 1,
                       sizeof *speller->seen, error))
        return NULL;
    speller->seen[speller->count] = (Respelling){code, nearest(speller, code), 0, row};
    return &speller->seen[speller->count++];
}

static bool encode_row(Speller *speller, const Utterance *row, Buffer *tokens, Error *error)
{
    char *composed = (char *)utf8proc_NFC((const uint8_t *)row->text);
    Buffer text = {0};
    bool ok = composed || FAIL_MEMORY(error);
    for (size_t at = 0, size = ok ? strlen(composed) : 0; ok && at < size;) {
        int32_t code = 0;
        at += utf8_next(composed + at, size - at, &code);
        Respelling *known = find(speller, code, row, error);
        ok = known;
        if (ok) known->count++;
        if (ok && known->written != LEFT_OUT)
            buffer_append_text(&text, character_text(known->written).text);
    }
    ok = ok && buffer_check(&text, error) &&
         tokenizer_encode(speller->model->tokenizer, buffer_text(&text), tokens, error);
    buffer_free(&text);
    free(composed);
    return ok;
}

static bool is_letter(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO;
}

static int by_count(const void *left, const void *right)
{
    const Respelling *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count) : a->code - b->code;
}

static void describe(const Respelling *one, const Observer *observer)
{
    CharacterText shown = character_text(utf8_is_control(one->code) ? '?' : one->code);
    char fate[64] = "left out";
    if (one->written != LEFT_OUT)
        snprintf(fate, sizeof fate, "learned as '%s'", character_text(one->written).text);
    if (one->written == LEFT_OUT && utf8proc_category(one->code) == UTF8PROC_CATEGORY_ND)
        snprintf(fate, sizeof fate, "left out; write numbers in words");
    NOTE(observer, "%s:%zu: the model cannot write '%s' (U+%04X, %zu in all), so it is %s",
         one->first->file, one->first->line, shown.text, (unsigned)one->code, one->count, fate);
}

static bool report(Speller *speller, const char *file, const Observer *observer, Error *error)
{
    size_t letters = 0, lost = 0, capitals = 0, lacking = 0;
    if (speller->count) qsort(speller->seen, speller->count, sizeof *speller->seen, by_count);
    for (size_t i = 0; i < speller->count; i++) {
        const Respelling *one = &speller->seen[i];
        letters += is_letter(one->code) ? one->count : 0;
        lost += is_letter(one->code) && one->written == LEFT_OUT ? one->count : 0;
        if (one->written == one->code) continue;
        if (one->written == utf8proc_tolower(one->code)) {
            capitals += one->count;
        } else if (lacking++ < MOST_NAMED) {
            describe(one, observer);
        }
    }
    if (lacking > MOST_NAMED)
        NOTE(observer, "%s: nor can it write %zu rarer characters", file, lacking - MOST_NAMED);
    if (capitals)
        NOTE(observer, "%s: the model lacks %zu of its capitals, which are learned in lower case",
             file, capitals);
    return (double)lost <= MOST_LETTERS_LEFT_OUT * (double)letters ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: the model cannot write %.0f%% of the letters; fine-tune a Whisper, such as -m "
                "small, which writes any",
                file, 100 * (double)lost / (double)letters);
}

bool spelling_encode(PackingSource *source, const Corpus *corpus, const Model *model,
                     const Observer *observer, Error *error)
{
    const Manifest *manifest = &corpus->manifest;
    *source = (PackingSource){corpus, .token_offsets =
                                          allocate(manifest->count + 1, sizeof(size_t), error)};
    Speller speller = {.model = model};
    bool ok = source->token_offsets;
    for (size_t i = 0; ok && i < manifest->count; i++) {
        ok = encode_row(&speller, &manifest->rows[i], &source->tokens, error);
        source->token_offsets[i + 1] = source->tokens.size / sizeof(int32_t);
    }
    ok = ok && buffer_check(&speller.ids, error) &&
         (!observer || !manifest->count || report(&speller, manifest->rows->file, observer, error));
    free(speller.seen);
    buffer_free(&speller.ids);
    return ok;
}
