/* A hub and its file store, on two loopback ports, that answer as the real ones do. They hold
 * "openai/whisper-tiny", the sharded "owner/sharded", "owner/private" and what a test publishes.
 * "owner/moved" redirects to the first, "owner/loop" to itself, and "owner/gated" is gated. The
 * only valid token is "secret". */
#ifndef ASR_TESTS_SUPPORT_FAKE_HUB_H
#define ASR_TESTS_SUPPORT_FAKE_HUB_H

#include <stdatomic.h>

#define FAKE_COMMIT "0123456789abcdef0123456789abcdef01234567"
/* Of the tag "v1" and of "refs/pr/1". It has the same files. */
#define FAKE_OTHER_COMMIT "fedcba9876543210fedcba9876543210fedcba98"
#define FAKE_WEIGHTS_SIZE 300000

/* Zero it between tests. */
typedef struct {
    /* How to behave. */
    atomic_int status;                          /* answer everything with this */
    atomic_int times;                           /* if not 0, only so often */
    const char *_Atomic only;                   /* if not NULL, only where the address has this */
    const char *_Atomic header, *_Atomic value; /* if not NULL, with this */
    atomic_int store_failures;                  /* answer so many downloads with 503 */
    atomic_int silences;                        /* answer so many requests only after 1.5 s */
    atomic_bool pushed;                         /* main is at the other commit */
    atomic_bool direct;  /* answer at once with no redirects or error codes, as mirrors do */
    atomic_bool bad_tag; /* give a tag that is a path */
    atomic_bool ignore_range, corrupt, too_long;
    atomic_int cut_after; /* end each answer of the store after this many bytes */
    atomic_bool stall;    /* there, fall silent instead, until this is cleared */
    /* What happened. */
    atomic_int requests, with_token, requests_at_main;
    atomic_int store_requests, store_with_token, last_range_start;
} FakeHub;

extern FakeHub fake_hub;

/* Returns the endpoint. It counts requests that carry the token "secret". */
const char *fake_hub_start(void);
void fake_hub_stop(void);

/* Adds a copy of the file at `path` to a repository. The names must last. */
void fake_hub_publish(const char *repository, const char *name, const char *path);

/* The content of every file of weights, as text, and its SHA-256. */
const char *fake_hub_weights(void);
const char *fake_hub_weights_tag(void);

#endif
