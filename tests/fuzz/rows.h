/* What manifest.h promises of every row, and input that stands for several files. */
#ifndef ASR_TESTS_FUZZ_ROWS_H
#define ASR_TESTS_FUZZ_ROWS_H

#include <string.h>

#include "base/text/utf8.h"
#include "data/manifest/manifest.h"
#include "tests/fuzz/input.h"

/* Writes the bytes up to the next form feed as a file, and passes over them. */
static inline const char *fuzz_next_file(const char *name, const uint8_t **data, size_t *size)
{
    const uint8_t *end = *size ? memchr(*data, '\f', *size) : NULL;
    size_t length = end ? (size_t)(end - *data) : *size;
    const char *path = fuzz_file(name, *data, length);
    *data += length + (end != NULL);
    *size -= length + (end != NULL);
    return path;
}

static inline void check_and_free(Manifest *manifest, int needs)
{
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        const char *texts[] = {row->id,      row->audio,    row->text,
                               row->speaker, row->language, row->translation};
        for (size_t j = 0; j < COUNT_OF(texts); j++) {
            const char *text = texts[j] ? texts[j] : "";
            if (!utf8_valid(text, strlen(text)) || strpbrk(text, "\t\r\n")) abort();
        }
        if (!row->id || !*row->id || !(row->start >= 0) || row->end <= row->start) abort();
        if (((needs & NEED_AUDIO) && !row->audio) || ((needs & NEED_TEXT) && !row->text)) abort();
        for (size_t j = 0; j < i; j++) {
            if (strcmp(manifest->rows[j].id, row->id) == 0) abort();
        }
    }
    manifest_free(manifest);
}

#endif
