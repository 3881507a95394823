/* The input is a lexicon, and then a text to be read aloud. */
#include <string.h>

#include "base/text/utf8.h"
#include "tests/fuzz/input.h"
#include "text/spoken/lexicon.h"
#include "text/spoken/sentences.h"
#include "text/spoken/spoken_form.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static NumberSpeller speller = {.language = "en"};
    Error error;
    Lexicon lexicon = {0};
    lexicon_read(&lexicon, fuzz_file("lexicon.txt", data, size), &error);
    lexicon_free(&lexicon);

    Buffer text = {0};
    utf8_append_repaired(&text, (const char *)data, size);
    for (const char *at = buffer_text(&text); *at; at += size) {
        size = sentence_size(at, true, true);
        char *sentence = strndup(at, size);
        char *form = spoken_form(&speller, sentence, &error);
        if (!size || !form || !utf8_valid(form, strlen(form))) abort();
        free(form);
        free(sentence);
    }
    buffer_free(&text);
    return 0;
}
