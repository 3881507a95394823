/* The shim notices the mistakes that it is there for. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/device/shim/shim.h"
#include "tests/support/testing.h"

enum { THREADS = 64 };

typedef enum { SOUND, NO_BARRIER, SPLIT_BARRIER, NO_WAIT, STRAY, HOST_POINTER, HOST_READ } Mistake;

typedef struct {
    float *out;
    long mistake;
} Call;

BOUNDED_KERNEL(reverse, Call, THREADS)
{
    __shared__ float shared[THREADS];
    shared[threadIdx.x] = (float)threadIdx.x;
    if (call.mistake != NO_BARRIER && (call.mistake != SPLIT_BARRIER || threadIdx.x))
        __syncthreads();
    call.out[threadIdx.x + (call.mistake == STRAY)] = shared[THREADS - 1 - threadIdx.x];
}

static bool reverses(Mistake mistake)
{
    float values[THREADS] = {0};
    void *memory = NULL;
    cudaStream_t stream = NULL;
    cudaStreamCreateWithFlags(&stream, 0);
    cudaMalloc(&memory, sizeof values);
    Call call = {mistake == HOST_POINTER ? values : memory, mistake};
    cudaLaunchKernel(&reverse, (dim3){1, 1, 1}, (dim3){THREADS, 1, 1}, (void *[]){&call}, 0,
                     stream);
    cudaStreamSynchronize(stream);
    if (mistake == HOST_READ) memcpy(values, memory, sizeof values);
    if (mistake < HOST_POINTER)
        cudaMemcpyAsync(values, memory, sizeof values, cudaMemcpyDeviceToHost, stream);
    if (mistake != NO_WAIT) cudaStreamSynchronize(stream);
    bool right = true;
    for (int i = 1; i < THREADS; i++)
        right &= values[i] == (float)(THREADS - 1 - i + (mistake == STRAY));
    return right;
}

/* In a process of its own, which a mistake may end. */
static bool passes(Mistake mistake)
{
    pid_t child = fork();
    if (!child) {
        close(STDERR_FILENO);
        signal(SIGSEGV, SIG_DFL);
        _exit(!reverses(mistake));
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status == 0;
}

TEST(mistakes_are_noticed)
{
    assert_true(passes(SOUND));
    assert_false(passes(NO_BARRIER));
    assert_false(passes(SPLIT_BARRIER));
    assert_false(passes(NO_WAIT));
    assert_false(passes(HOST_READ));
    if (__GNUC__ >= 11) assert_false(passes(HOST_POINTER));
#ifdef __SANITIZE_ADDRESS__
    assert_false(passes(STRAY));
#endif
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(mistakes_are_noticed)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
