#include "data/corpus/row_tokens.h"

#include <stdlib.h>

#include "base/text/lines.h"
#include "text/tokenizer/stand_ins.h"
#include "text/tokenizer/vocabulary.h"

/* The text keeps only the stand-ins that it can copy. */
static bool encode_for_copying(RowTokens *all, const Utterance *row, Error *error)
{
    StandIns stand_ins = {0};
    if (!stand_ins_encode(&stand_ins, all->tokenizer, row->source, &all->sources.tokens, error))
        return false;
    int32_t copyable = tokenizer_size(all->tokenizer) + stand_ins.count;
    Buffer *text = &all->texts.tokens;
    size_t first = text->size / sizeof(int32_t);
    if (!stand_ins_encode(&stand_ins, all->tokenizer, row->text, text, error)) return false;
    int32_t *tokens = (int32_t *)text->data;
    for (size_t i = first; i < text->size / sizeof *tokens; i++) {
        if (tokens[i] >= copyable) tokens[i] = TOKEN_UNK;
    }
    return true;
}

static bool encode_row(RowTokens *all, const Utterance *row, bool copies, Error *error)
{
    if (row->source && copies) return encode_for_copying(all, row, error);
    return tokenizer_encode(all->tokenizer, row->text, &all->texts.tokens, error) &&
           (!row->source ||
            tokenizer_encode(all->tokenizer, row->source, &all->sources.tokens, error));
}

bool row_tokens_init(RowTokens *all, const Manifest *manifest, const Tokenizer *tokenizer,
                     const LoaderSettings *settings, Error *error)
{
    int vocabulary = tokenizer_size(tokenizer);
    *all = (RowTokens){tokenizer, manifest->count,
                       .texts.offsets = allocate(manifest->count + 1, sizeof(size_t), error),
                       .sources.offsets = allocate(manifest->count + 1, sizeof(size_t), error),
                       .counts = allocate(vocabulary + STAND_INS, sizeof(size_t), error)};
    if (!all->texts.offsets || !all->sources.offsets || !all->counts) return false;
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        if (!encode_row(all, row, settings->copies, error)) {
            error_prefix(error, "%s:%zu", row->file, row->line);
            return false;
        }
        all->texts.offsets[i + 1] = all->texts.tokens.size / sizeof(int32_t);
        all->sources.offsets[i + 1] = all->sources.tokens.size / sizeof(int32_t);
    }
    const int32_t *sources = (const int32_t *)all->sources.tokens.data;
    for (size_t i = 0; i < all->sources.offsets[all->rows]; i++) all->counts[sources[i]]++;
    return true;
}

void row_tokens_free(RowTokens *all)
{
    buffer_free(&all->texts.tokens);
    buffer_free(&all->sources.tokens);
    free(all->texts.offsets);
    free(all->sources.offsets);
    free(all->counts);
    *all = (RowTokens){0};
}
