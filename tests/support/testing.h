/* cmocka, and what most tests need beside it. */
#ifndef ASR_TESTS_SUPPORT_TESTING_H
#define ASR_TESTS_SUPPORT_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "base/buffer.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Skips the test, with a reason that `make test` shows. */
#define SKIP(reason)                                                                               \
    do {                                                                                           \
        print_message("SKIPPED %s: %s\n", __func__, reason);                                       \
        skip();                                                                                    \
    } while (0)

/* `call` returns true or a pointer on success, and was given `error`. */
#define assert_ok(call, error)                                                                     \
    do {                                                                                           \
        if (!(call)) fail_msg("%s: %s", #call, (error).message);                                   \
    } while (0)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        const char *whole_text = (text);                                                           \
        if (!strstr(whole_text, part)) fail_msg("'%s' is not in '%s'", part, whole_text);          \
    } while (0)

/* A path in a folder that is private to this program and removed when it exits. The string lasts
 * until then too. */
const char *scratch_path(const char *name);

/* Writes a scratch file, creating its folders, and returns its path. */
const char *scratch_file(const char *name, const void *bytes, size_t size);
const char *scratch_text(const char *name, const char *text);

/* The file's content, which lasts until the program exits. */
const char *read_text(const char *path);

typedef struct {
    int status;            /* 128 + the signal, if one ended it */
    const char *out, *err; /* last until the program exits */
} Run;

/* Runs a shell command in the scratch folder, with the command under test as "$ASR_PROGRAM". */
Run run_shell(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
