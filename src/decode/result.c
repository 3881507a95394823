#include "decode/result.h"

#include <string.h>
#include <zlib.h>

#include "base/text/utf8.h"

/* Text that repeats itself compresses unusually well. */
static bool measure_compression(const Model *model, const Hypothesis *hypothesis, double *ratio,
                                Error *error)
{
    Buffer bytes = {0}, text = {0}, packed = {0};
    model_append_bytes(model, hypothesis->tokens, hypothesis->length, &bytes);
    size_t spaces = strspn(buffer_text(&bytes), " ");
    utf8_append_repaired(&text, buffer_text(&bytes) + spaces, bytes.size - spaces);
    uLongf size = compressBound(text.size);
    Bytef *out = buffer_extend(&packed, size);
    bool ok = out && !bytes.failed && !text.failed &&
              compress(out, &size, (const Bytef *)buffer_text(&text), text.size) == Z_OK;
    *ratio = (double)text.size / (double)size;
    buffer_free(&bytes);
    buffer_free(&text);
    buffer_free(&packed);
    return ok || FAIL_MEMORY(error);
}

bool result_measure(DecodeResult *result, const Model *model, Error *error)
{
    const Hypothesis *best = &result->hypotheses[0];
    result->avg_logprob = best->logprob / (best->length + 1);
    return measure_compression(model, best, &result->compression_ratio, error);
}
