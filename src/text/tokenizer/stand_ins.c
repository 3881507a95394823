#include "text/tokenizer/stand_ins.h"

#include <string.h>

#include "base/text/utf8.h"
#include "text/tokenizer/spaced_words.h"
#include "text/tokenizer/vocabulary.h"

static bool append_word(void *user, const char *word, size_t size, Error *error)
{
    buffer_append(user, word, size);
    return buffer_check(user, error);
}

static bool find_place(StandIns *stand_ins, const char *character, size_t size, int *place,
                       Error *error)
{
    for (*place = 0; *place < stand_ins->count; ++*place) {
        if (strncmp(stand_ins->characters[*place], character, size) == 0) return true;
    }
    if (*place == STAND_INS) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the text has more than %d different characters that the model has never seen; "
                    "split it",
                    STAND_INS);
    }
    snprintf(stand_ins->characters[stand_ins->count++], sizeof *stand_ins->characters, "%.*s",
             (int)size, character);
    return true;
}

bool stand_ins_encode(StandIns *stand_ins, const Tokenizer *tokenizer, const char *text,
                      Buffer *ids, Error *error)
{
    Buffer spaced = {0};
    size_t at = 0, first = ids->size / sizeof(int32_t);
    bool ok = tokenizer_encode(tokenizer, text, ids, error) &&
              spaced_words_run(text, append_word, &spaced, error);
    for (size_t i = first, size = 0; ok && i < ids->size / sizeof(int32_t) && at < spaced.size;
         i++, at += size) {
        int32_t *id = (int32_t *)ids->data + i, code = 0;
        tokenizer_bytes(tokenizer, *id, &size);
        if (*id != TOKEN_UNK) continue;
        size = utf8_next(spaced.data + at, spaced.size - at, &code);
        int place = 0;
        ok = find_place(stand_ins, spaced.data + at, size, &place, error);
        *id = tokenizer_size(tokenizer) + place;
    }
    buffer_free(&spaced);
    return ok;
}

void stand_ins_decode(const StandIns *stand_ins, const Tokenizer *tokenizer, const int32_t *ids,
                      int count, Buffer *text)
{
    for (int i = 0; i < count; i++) {
        int place = ids[i] - tokenizer_size(tokenizer);
        size_t size = 0;
        const char *bytes = tokenizer_bytes(tokenizer, ids[i], &size);
        buffer_append(text, bytes, size);
        if (place >= 0) buffer_append_text(text, stand_ins->characters[place]);
    }
}
