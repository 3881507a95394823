/* A decoder step is hundreds of short kernels, whose launches would take longer than they do. From
 * one token to the next only the staged arrays differ, so the queue is the same bytes, and is run
 * as one CUDA graph. Its first run is direct, which also lets cuBLAS load its kernels. */
#include <stdlib.h>

#include "device/cuda/gpu.cuh"

enum { FEWEST_COMMANDS = 16 };

static void forget_replay(CapturedGraph *replay)
{
    if (replay->graph) cudaGraphExecDestroy(replay->graph);
    free(replay->commands.data);
    memset(replay, 0, sizeof *replay);
}

static CapturedGraph *find_replay(Gpu *gpu)
{
    for (CapturedGraph *replay = gpu->replays; replay < gpu->replays + MOST_REPLAYS; replay++) {
        if (replay->commands.size == gpu->queued_size &&
            memcmp(replay->commands.data, gpu->queue, gpu->queued_size) == 0)
            return replay;
    }
    return NULL;
}

static void save_queue(Gpu *gpu)
{
    CapturedGraph *oldest = gpu->replays;
    for (CapturedGraph *replay = gpu->replays; replay < gpu->replays + MOST_REPLAYS; replay++) {
        if (replay->last_use < oldest->last_use) oldest = replay;
    }
    forget_replay(oldest);
    oldest->commands.data = malloc(gpu->queued_size);
    if (!oldest->commands.data) return;
    memcpy(oldest->commands.data, gpu->queue, gpu->queued_size);
    oldest->commands.size = gpu->queued_size;
    oldest->last_use = gpu->flushes;
}

/* Nothing runs during a capture, so after any failure the queue can still be run directly. */
static bool capture_queue(Gpu *gpu, CapturedGraph *replay)
{
    if (cudaStreamBeginCapture(gpu->stream, cudaStreamCaptureModeThreadLocal) != cudaSuccess)
        return false;
    gpu_issue_queue(gpu);
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    if (cudaStreamEndCapture(gpu->stream, &graph) == cudaSuccess && gpu_ok(gpu) &&
        cudaGraphInstantiateWithFlags(&ready, graph, 0) == cudaSuccess)
        replay->graph = ready;
    if (graph) cudaGraphDestroy(graph);
    gpu->device.error.status = ASR_OK;
    return replay->graph != NULL;
}

bool gpu_replay_queue(Gpu *gpu)
{
    if (gpu->queued_count < FEWEST_COMMANDS || !gpu_ok(gpu)) return false;
    gpu->flushes++;
    CapturedGraph *replay = find_replay(gpu);
    if (!replay) {
        save_queue(gpu);
        return false;
    }
    replay->last_use = gpu->flushes;
    if (!replay->graph && !capture_queue(gpu, replay)) {
        cudaGetLastError();
        forget_replay(replay);
        return false;
    }
    gpu_check(gpu, cudaGraphLaunch(replay->graph, gpu->stream), "launch a graph");
    return true;
}

void gpu_free_replays(Gpu *gpu)
{
    for (int i = 0; i < MOST_REPLAYS; i++) forget_replay(&gpu->replays[i]);
}
