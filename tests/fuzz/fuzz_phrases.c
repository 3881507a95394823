/* The input is a list of phrases. Each phrase then serves as the cell of a table. */
#include <string.h>

#include "base/text/cell.h"
#include "base/text/utf8.h"
#include "tests/fuzz/input.h"
#include "text/phrase_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    Buffer phrases = {0}, cell = {0};
    bool ok = phrases_read(fuzz_file("phrases.txt", data, size), &phrases, &error);
    for (size_t at = 0, length = 0; ok && at < phrases.size; at += length + 1) {
        const char *phrase = phrases.data + at;
        length = strlen(phrase);
        if (!length || length > PHRASE_MAX_BYTES || !utf8_valid(phrase, length)) abort();
        buffer_truncate(&cell, 0);
        cell_append(&cell, phrase);
        if (strchr("=+-@", cell.data[0]) || strchr(cell.data, '\x1b')) abort();
        if (cell_restore(cell.data) != length || strcmp(cell.data, phrase) != 0) abort();
    }
    buffer_free(&phrases);
    buffer_free(&cell);
    return 0;
}
