/* The only rank, in a build without MPI. */
#include "comm/comm.h"

bool comm_begin(Error *error)
{
    return comm_launched() <= 1 ||
           FAIL(error, ASR_ERROR_USAGE,
                "this asr was built without MPI, so its %d copies would all do the same work and "
                "write "
                "the same files; build it with 'make MPI=1', or run it without the launcher",
                comm_launched());
}

void comm_end(void)
{
}

void comm_abort(int status)
{
    (void)status;
}

int comm_rank(void)
{
    return 0;
}

int comm_size(void)
{
    return 1;
}

bool comm_agree(bool ok, Error *error)
{
    (void)error;
    return ok;
}

bool comm_check_same(uint64_t value, const char *message, Error *error)
{
    (void)value, (void)message, (void)error;
    return true;
}

void comm_sum(double *values, int count)
{
    (void)values, (void)count;
}

void comm_start_sum(float *values, size_t count)
{
    (void)values, (void)count;
}

void comm_advance(void)
{
}

void comm_finish_sums(void)
{
}

bool comm_broadcast(Buffer *bytes, int root, Error *error)
{
    (void)root;
    return buffer_check(bytes, error);
}

void comm_send(int rank, const void *bytes, size_t size)
{
    (void)rank, (void)bytes, (void)size;
}

int comm_receive(Buffer *bytes)
{
    (void)bytes;
    return -1;
}
