/* Manifests as text, so that a test can state the whole of what it expects. */
#ifndef ASR_TESTS_DATA_ROWS_H
#define ASR_TESTS_DATA_ROWS_H

#include <math.h>
#include <unistd.h>

#include "data/manifest/manifest.h"
#include "tests/support/testing.h"

/* Paths in the tests are then short and relative. */
static inline int enter_scratch_folder(void **state)
{
    (void)state;
    return chdir(scratch_path(""));
}

/* A line for each row: id|audio|text, then whatever else it has. Frees the manifest. */
static inline void assert_rows(Manifest *manifest, const char *expected)
{
    Buffer out = {0};
    for (size_t i = 0; i < manifest->count; i++) {
        const Utterance *row = &manifest->rows[i];
        buffer_printf(&out, "%s|%s|%s", row->id, row->audio ? row->audio : "~",
                      row->text ? row->text : "~");
        if (row->start != 0) buffer_printf(&out, " start=%.9g", row->start);
        if (!isnan(row->end)) buffer_printf(&out, " end=%.9g", row->end);
        if (row->channel) buffer_printf(&out, " channel=%d", row->channel);
        if (row->speaker) buffer_printf(&out, " speaker=%s", row->speaker);
        if (row->language) buffer_printf(&out, " language=%s", row->language);
        if (row->translation) buffer_printf(&out, " translation=%s", row->translation);
        buffer_append_text(&out, "\n");
    }
    assert_string_equal(buffer_text(&out), expected);
    buffer_free(&out);
    manifest_free(manifest);
}

static inline void assert_manifest(const char *path, int needs, const char *expected)
{
    Error error;
    Manifest manifest;
    assert_ok(manifest_read(path, needs, &manifest, &error), error);
    assert_rows(&manifest, expected);
}

static inline void assert_bad_manifest(const char *path, int needs, const char *message)
{
    Error error;
    Manifest manifest;
    if (manifest_read(path, needs, &manifest, &error))
        fail_msg("accepted, in place of: %s", message);
    assert_contains(error.message, message);
    assert_null(manifest.rows);
}

#endif
