#include "decode/text_source.h"

#include <string.h>

#include "base/text/utf8.h"

enum {
    LONGEST_SOURCE = 1 << 20
}; /* in bytes, so that a huge one is refused before it is encoded */

bool text_source_read(TextSource *source, const Model *model, const char *text, Error *error)
{
    size_t size = strnlen(text, LONGEST_SOURCE + 1);
    if (size > LONGEST_SOURCE)
        return FAIL(error, ASR_ERROR_FORMAT, "the text is over the limit of %d bytes; split it",
                    LONGEST_SOURCE);
    if (!utf8_valid(text, size))
        return FAIL(error, ASR_ERROR_FORMAT, "the text is not valid UTF-8");
    Buffer tokens = {0};
    bool ok = model->network->config.copies
                  ? stand_ins_encode(&source->stand_ins, model->tokenizer, text, &tokens, error)
                  : tokenizer_encode(model->tokenizer, text, &tokens, error);
    source->tokens = (int32_t *)tokens.data;
    source->count = (int)(tokens.size / sizeof(int32_t));
    return ok && (source->count <= model->window_frames ||
                  FAIL(error, ASR_ERROR_FORMAT,
                       "the text has %d tokens, and this model reads at most %d; split it",
                       source->count, model->window_frames));
}
