/* What every fuzz target needs: libFuzzer's entry point, and its bytes as a file. */
#ifndef ASR_TESTS_FUZZ_INPUT_H
#define ASR_TESTS_FUZZ_INPUT_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static char fuzz_folder_path[] = "/tmp/asr-fuzz-XXXXXX";

static inline void fuzz_folder_remove(void)
{
    char command[sizeof fuzz_folder_path + 16];
    snprintf(command, sizeof command, "rm -rf %s", fuzz_folder_path);
    if (system(command) != 0) abort();
}

/* A private folder, removed when the program exits. */
static inline const char *fuzz_folder(void)
{
    static int made;
    if (!made && (!mkdtemp(fuzz_folder_path) || atexit(fuzz_folder_remove) != 0)) abort();
    made = 1;
    return fuzz_folder_path;
}

/* Writes the bytes to `name` in that folder. The returned path lasts until the next call. */
static inline const char *fuzz_file(const char *name, const uint8_t *data, size_t size)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", fuzz_folder(), name);
    /* Truncating instead would make some file systems write the old content to disk first. */
    unlink(path);
    FILE *stream = fopen(path, "wb");
    if (!stream || (size && fwrite(data, 1, size, stream) != size) || fclose(stream) != 0) abort();
    return path;
}

#endif
