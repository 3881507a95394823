/* Ranks under MPI, whose own errors end the job. Started without a launcher, it never calls MPI. */
#include <assert.h>
#include <limits.h>
#include <mpi.h>

#include "comm/comm.h"

static struct {
    int rank, size;
    Error failure; /* that all have agreed on */
    MPI_Request sums[COMM_MOST_SUMS];
    int sum_count;
} world = {.size = 1};

bool comm_begin(Error *error)
{
    if (comm_launched() <= 1) return true;
    int level = 0;
    if (MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &level) != MPI_SUCCESS)
        return FAIL(error, ASR_ERROR_NETWORK, "MPI did not start");
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    return world.size > 1 || FAIL(error, ASR_ERROR_USAGE,
                                  "the launcher is not that of this build's MPI, so the ranks "
                                  "cannot find each other; use Open MPI's mpirun");
}

void comm_end(void)
{
    if (world.size > 1) MPI_Finalize();
}

void comm_abort(int status)
{
    if (world.size > 1) MPI_Abort(MPI_COMM_WORLD, status);
}

int comm_rank(void)
{
    return world.rank;
}

int comm_size(void)
{
    return world.size;
}

bool comm_agree(bool ok, Error *error)
{
    if (world.size == 1) return ok;
    if (world.failure.status == ASR_OK) {
        int first = ok ? world.size : world.rank;
        MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
        if (first == world.size) return true;
        if (first == world.rank) world.failure = *error;
        MPI_Bcast(&world.failure, sizeof world.failure, MPI_BYTE, first, MPI_COMM_WORLD);
        if (first && world.failure.status != ASR_ERROR_CANCELLED)
            error_prefix(&world.failure, "rank %d", first);
    }
    *error = world.failure;
    return false;
}

bool comm_check_same(uint64_t value, const char *message, Error *error)
{
    if (!comm_agree(true, error)) return false;
    uint64_t leader = value;
    if (world.size > 1) MPI_Bcast(&leader, 1, MPI_UINT64_T, 0, MPI_COMM_WORLD);
    return comm_agree(value == leader || FAIL(error, ASR_ERROR_FILE, "%s", message), error);
}

void comm_sum(double *values, int count)
{
    if (world.size > 1)
        MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
}

void comm_start_sum(float *values, size_t count)
{
    assert(world.sum_count < COMM_MOST_SUMS && count <= INT_MAX);
    if (world.size > 1)
        MPI_Iallreduce(MPI_IN_PLACE, values, (int)count, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD,
                       &world.sums[world.sum_count++]);
}

void comm_advance(void)
{
    int done = 0;
    if (world.sum_count) MPI_Testall(world.sum_count, world.sums, &done, MPI_STATUSES_IGNORE);
    if (done) world.sum_count = 0;
}

void comm_finish_sums(void)
{
    while (world.sum_count) comm_advance();
}

bool comm_broadcast(Buffer *bytes, int root, Error *error)
{
    if (!comm_agree(buffer_check(bytes, error), error)) return false;
    if (world.size == 1) return true;
    uint64_t size = bytes->size;
    MPI_Bcast(&size, 1, MPI_UINT64_T, root, MPI_COMM_WORLD);
    if (world.rank != root) {
        buffer_truncate(bytes, 0);
        buffer_extend(bytes, size);
    }
    if (!comm_agree((size <= INT_MAX && !bytes->failed) || FAIL_MEMORY(error), error)) return false;
    MPI_Bcast(bytes->data, (int)size, MPI_BYTE, root, MPI_COMM_WORLD);
    return true;
}

void comm_send(int rank, const void *bytes, size_t size)
{
    assert(size <= INT_MAX);
    MPI_Send(bytes, (int)size, MPI_BYTE, rank, 0, MPI_COMM_WORLD);
}

int comm_receive(Buffer *bytes)
{
    int found = 0, size = 0;
    MPI_Status status;
    if (world.size > 1) MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, &status);
    if (!found) return -1;
    MPI_Get_count(&status, MPI_BYTE, &size);
    buffer_truncate(bytes, 0);
    void *room = buffer_extend(bytes, size);
    if (room)
        MPI_Recv(room, size, MPI_BYTE, status.MPI_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return status.MPI_SOURCE;
}
