/* A block's threads, as fibres that each run to their next barrier. The order is reversed from one
 * block to the next, so that a missing barrier shows whichever way the data flows. */
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "tests/device/shim/shim.h"

enum { LANES = 32, MOST_THREADS = 1024, STACK_SIZE = 128 << 10 };

typedef enum { AT_END, AT_BLOCK_BARRIER, AT_WARP_BARRIER, AT_SHUFFLE, AT_PRODUCT } Pause;

typedef struct {
    void *resume[5];
    bool exists;
    Pause pause;
    unsigned exchanges;
} Fibre;

dim3 threadIdx, blockIdx, blockDim, gridDim;

static Fibre fibres[MOST_THREADS];
static void *scheduler[5];
static const ShimKernel *running;
static const void *running_arguments;

/* The compiler's own jumps make no system call, as swapcontext does. The sanitizer would take one
 * for an exception, and forget the bounds of a stack's arrays; GCC would assume that registers
 * outlast it. */
#if __has_attribute(noipa)
#define UNWATCHED __attribute__((noipa, no_sanitize("address", "undefined")))
#else
#define UNWATCHED __attribute__((noinline, no_sanitize("address", "undefined")))
#endif

UNWATCHED static void jump(void **to)
{
    __builtin_longjmp(to, 1);
}

UNWATCHED static void pass_control(void **from, void **to)
{
    if (!__builtin_setjmp(from)) jump(to);
}

static void pause_at(Pause pause)
{
    fibres[threadIdx.x].pause = pause;
    pass_control(fibres[threadIdx.x].resume, scheduler);
}

static void run_kernels(void)
{
    for (;;) {
        running->run(running_arguments);
        pause_at(AT_END);
    }
}

UNWATCHED static void start_fibre(void)
{
    static ucontext_t start;
    getcontext(&start);
    start.uc_stack.ss_size = STACK_SIZE;
    start.uc_stack.ss_sp =
        mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start.uc_stack.ss_sp == MAP_FAILED) shim_abort("no memory for a thread");
    makecontext(&start, run_kernels, 0);
    fibres[threadIdx.x].exists = true;
    if (!__builtin_setjmp(scheduler)) setcontext(&start);
}

/* Returns where the warp has got to, which is the block's barrier or the end. */
static Pause run_warp(unsigned first, unsigned reversal)
{
    do {
        for (unsigned lane = 0; lane < LANES; lane++) {
            threadIdx.x = first + (lane ^ reversal);
            if (fibres[threadIdx.x].exists) {
                pass_control(scheduler, fibres[threadIdx.x].resume);
            } else {
                start_fibre();
            }
        }
        for (unsigned lane = 1; lane < LANES; lane++) {
            if (fibres[first + lane].pause != fibres[first].pause)
                shim_abort("%s: only some of a warp's lanes reach a barrier", running->name);
        }
    } while (fibres[first].pause > AT_BLOCK_BARRIER);
    return fibres[first].pause;
}

static void run_block(bool reversed)
{
    unsigned warps = blockDim.x / LANES, waiting = 0;
    do {
        waiting = 0;
        for (unsigned warp = 0; warp < warps; warp++) {
            waiting += run_warp((reversed ? warps - 1 - warp : warp) * LANES,
                                reversed ? LANES - 1 : 0) == AT_BLOCK_BARRIER;
        }
        if (waiting % warps)
            shim_abort("%s: only some of a block's warps reach a barrier", running->name);
    } while (waiting);
}

void shim_run_grid(const ShimKernel *kernel, unsigned blocks, unsigned threads,
                   const void *arguments)
{
    static unsigned grids;
    running = kernel;
    running_arguments = arguments;
    gridDim.x = blocks;
    blockDim.x = threads;
    grids++;
    for (unsigned block = 0; block < blocks; block++) {
        blockIdx.x = grids / 2 % 2 ? blocks - 1 - block : block;
        run_block((grids + block) % 2);
    }
}

void shim_sync_block(void)
{
    pause_at(AT_BLOCK_BARRIER);
}

void shim_sync_warp(void)
{
    pause_at(AT_WARP_BARRIER);
}

/* Exchanges take turns at two buffers, since a lane may begin the next before another has read. */
static unsigned next_buffer(void)
{
    return fibres[threadIdx.x].exchanges++ % 2;
}

double shim_shuffle(double value, int lane)
{
    static double buffers[2][LANES];
    double *values = buffers[next_buffer()];
    values[threadIdx.x % LANES] = value;
    pause_at(AT_SHUFFLE);
    return values[lane];
}

static void unpack_pair(uint32_t pair, float *out)
{
    out[0] = shim_float(pair << 16);
    out[1] = shim_float(pair & 0xffff0000U);
}

/* PTX's mma.m16n8k16. It touches no memory of the GPU's. */
UNWATCHED void warp_multiply(float sums[4], const uint32_t a[4], uint32_t b0, uint32_t b1)
{
    static struct {
        float rows[16][16], columns[8][16];
    } buffers[2];
    __typeof__(&buffers[0]) operands = &buffers[next_buffer()];
    unsigned group = threadIdx.x % LANES / 4, place = threadIdx.x % 4 * 2;
    for (unsigned i = 0; i < 4; i++)
        unpack_pair(a[i], &operands->rows[group + i % 2 * 8][place + i / 2 * 8]);
    unpack_pair(b0, &operands->columns[group][place]);
    unpack_pair(b1, &operands->columns[group][place + 8]);
    pause_at(AT_PRODUCT);
    for (unsigned i = 0; i < 4; i++) {
        const float *row = operands->rows[group + i / 2 * 8];
        const float *column = operands->columns[place + i % 2];
        float parts[4] = {0};
        for (int k = 0; k < 16; k++) parts[k % 4] += row[k] * column[k];
        sums[i] += parts[0] + parts[1] + parts[2] + parts[3];
    }
}
