/* Functions that can fail take an Error last, and return false or NULL after setting it. */
#ifndef ASR_BASE_ERROR_H
#define ASR_BASE_ERROR_H

#include "asr.h"

typedef asr_error Error;

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))

/* Sets the status and the message, which stays one line of valid UTF-8 whatever it quotes. */
void error_set(Error *error, asr_status status, const char *format, ...) PRINTF_LIKE(3, 4);

/* Puts "PREFIX: " before the message. */
void error_prefix(Error *error, const char *format, ...) PRINTF_LIKE(2, 3);

/* "PATH: cannot ACTION: REASON", with the reason from errno. */
void error_set_errno(Error *error, const char *path, const char *action);

/* Macros, so that the static analyser sees the false. */
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_ERRNO(error, path, action) (error_set_errno(error, path, action), false)
#define FAIL_MEMORY(error) FAIL(error, ASR_ERROR_MEMORY, "out of memory")

#endif
