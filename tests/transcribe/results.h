/* Hand-made output of the random checkpoint, whose tokens are nearly all single bytes. */
#ifndef ASR_TESTS_TRANSCRIBE_RESULTS_H
#define ASR_TESTS_TRANSCRIBE_RESULTS_H

#include "tests/support/models.h"

/* One token for each byte, a timestamp for each "<seconds>", and the token " a" for "@". */
static inline Hypothesis hypothesis_of(const char *script)
{
    const Model *model = random_whisper(false);
    Hypothesis made = {0};
    for (char *at = (char *)script; *at; at++) {
        int32_t token = 0;
        if (*at == '<') {
            token = model->tokens.first_time + (int32_t)lround(strtod(at + 1, &at) * 50);
        } else if (*at == '@') {
            token = 259;
        } else {
            size_t size = 0;
            while (*tokenizer_bytes(model->tokenizer, token, &size) != *at || size != 1) token++;
        }
        made.tokens[made.length++] = token;
    }
    return made;
}

#endif
