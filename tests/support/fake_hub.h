/* A hub and its file store, on two loopback ports, that answer as the real ones do. They hold
 * "openai/whisper-tiny", the sharded "owner/sharded" and "owner/pickled", which has no
 * safetensors. "owner/moved" redirects to the first, "owner/loop" to itself, and "owner/gated" is
 * gated. */
#ifndef ASR_TESTS_SUPPORT_FAKE_HUB_H
#define ASR_TESTS_SUPPORT_FAKE_HUB_H

#include <stdatomic.h>

#define FAKE_COMMIT "0123456789abcdef0123456789abcdef01234567"
#define FAKE_WEIGHTS_SIZE 300000

/* Zero it between tests. */
typedef struct {
    /* How to behave. */
    atomic_int status;   /* answer everything with this */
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

/* The content of every file of weights, as text, and its SHA-256. */
const char *fake_hub_weights(void);
const char *fake_hub_weights_tag(void);

#endif
