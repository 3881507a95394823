/* The processes, or ranks, of one job: several under MPI, and otherwise one. Only the main thread
 * may call these. Every rank must make the same calls in the same order, except for messages. If a
 * rank is lost, the launcher ends the others. */
#ifndef ASR_COMM_COMM_H
#define ASR_COMM_COMM_H

#include "base/buffer.h"

/* Joins the other ranks, if a launcher started any. A build without MPI then fails. */
bool comm_begin(Error *error);
void comm_end(void);

/* Ends every rank at once, if there are several. Any one may call it. */
void comm_abort(int status);

int comm_rank(void);
int comm_size(void);

/* The leader alone prints and writes. */
static inline bool comm_leads(void)
{
    return comm_rank() == 0;
}

/* Whether all went well on every rank. If not, each gets the error of the first that failed, and
 * later calls of this fail at once. So a rank that fails may skip to any later call of it, as long
 * as the next that the others make is of this too. */
bool comm_agree(bool ok, Error *error);

/* Fails on every rank, with the message, unless all have the same value. */
bool comm_check_same(uint64_t value, const char *message, Error *error);

void comm_sum(double *values, int count);

/* Sums that go on in the background, for as long as comm_advance is called now and then. */
enum { COMM_MOST_SUMS = 16 };
void comm_start_sum(float *values, size_t count);
void comm_advance(void);
void comm_finish_sums(void);

/* Gives every rank the root's bytes. */
bool comm_broadcast(Buffer *bytes, int root, Error *error);

/* Returns once the bytes are on their way. */
void comm_send(int rank, const void *bytes, size_t size);

/* Replaces `bytes` with a message, and returns its sender; -1 at once if none has come. The caller
 * checks the buffer. */
int comm_receive(Buffer *bytes);

/* For the two implementations: how many ranks a launcher says that it started, or 0. */
int comm_launched(void);

#endif
