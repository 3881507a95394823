/* How near the encoder and a decoder step come to what this CPU allows: their multiply-adds over
 * its peak rate, or their bytes over its bandwidth, whichever takes longer.
 *
 *     floor MODEL_FOLDER THREADS BEAM */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/pages.h"
#include "base/pool.h"
#include "base/random.h"
#include "decode/decoder.h"
#include "models/registry/registry.h"
#include "tests/bench/clock.h"
#include "transcribe/scheduler/scheduler.h"

/* The peak is the int8 kernel's rate on operands that stay in the first cache. */
enum { PEAK_ROWS = 50, PEAK_PANELS = 8, PEAK_REPEATS = 200, PEAK_TASKS = 128 };
enum { READ_BYTES = 1 << 30, READ_TASKS = 256 };
enum { TRIALS = 30, STEPS = 48 };

typedef struct {
    Kernels kernels;
    const float *memory;
    float maxima[READ_TASKS];
    double products, bytes; /* a second */
} Machine;

static void multiply_in_cache(void *job, int task, int worker)
{
    (void)task, (void)worker;
    const Machine *machine = job;
    RowBlock rows[PEAK_ROWS] = {0};
    _Alignas(64) char panels[PEAK_PANELS * (sizeof(PanelBlock) + BLOCK_DEPTH * PANEL_COLUMNS)] = {
        0};
    _Alignas(64) float sums[PEAK_ROWS][PEAK_PANELS * PANEL_COLUMNS];
    for (int i = 0; i < PEAK_REPEATS; i++) {
        machine->kernels.multiply(rows, PEAK_ROWS, panels, PEAK_PANELS, BLOCK_DEPTH, sums[0],
                                  COUNT_OF(sums[0]));
    }
}

static void read_memory(void *job, int task, int worker)
{
    (void)worker;
    Machine *machine = job;
    int count = READ_BYTES / READ_TASKS / sizeof(float);
    machine->maxima[task] = machine->kernels.maximum(machine->memory + (size_t)task * count, count);
}

static double fastest_loop(Pool *pool, PoolTask *run, Machine *machine, int tasks)
{
    double best = INFINITY;
    for (int i = 0; i < TRIALS; i++) {
        double start = now();
        pool_run(pool, run, machine, tasks);
        best = fmin(best, now() - start);
    }
    return best;
}

static bool measure_machine(Machine *machine, int threads, Error *error)
{
    Pool *pool = kernels_init(&machine->kernels, error) ? pool_create(threads, error) : NULL;
    if (!pool) return false;
    float *memory = pages_reserve(READ_BYTES, PAGES_DENSE);
    if (memory) {
        machine->memory = memset(memory, 1, READ_BYTES);
        machine->bytes = READ_BYTES / fastest_loop(pool, read_memory, machine, READ_TASKS);
        machine->products = (double)PEAK_TASKS * PEAK_REPEATS * PEAK_ROWS * PEAK_PANELS *
                            PANEL_COLUMNS * BLOCK_DEPTH /
                            fastest_loop(pool, multiply_in_cache, machine, PEAK_TASKS);
    }
    pages_release(memory, READ_BYTES);
    pool_free(pool);
    return memory || FAIL_MEMORY(error);
}

typedef struct {
    double products, bytes;
} Work;

/* With the decoder's keys and values of the audio. */
static Work encoder_work(const TransformerConfig *config)
{
    double width = config->width, positions = config->encoder.positions;
    double layer = 4 * width * width + 2 * width * config->encoder.hidden;
    double weights = config->encoder.layers * layer + 2 * width * width * config->decoder.layers +
                     3 * width * (width + config->mel_bins);
    double attention = 2 * positions * width * config->encoder.layers;
    return (Work){positions * (weights + 3 * width * config->mel_bins + attention), weights};
}

/* Leaves out self-attention, which is short. */
static Work step_work(const TransformerConfig *config, int windows, int beam)
{
    double width = config->width, layer = 6 * width * width + 2 * width * config->decoder.hidden;
    double weights = config->decoder.layers * layer + width * config->vocabulary;
    double audio = 2 * width * config->encoder.positions * config->decoder.layers;
    return (Work){windows * beam * (weights + audio), weights + windows * audio};
}

static void print_row(const Machine *machine, const char *name, Work work, double seconds)
{
    double by_products = work.products / machine->products, by_bytes = work.bytes / machine->bytes;
    double least = fmax(by_products, by_bytes);
    printf("%-26s%8.2f%8.0f%10.1f%10.1f%8.0f%%  %s\n", name, work.products / 1e9, work.bytes / 1e6,
           1e3 * least, 1e3 * seconds, 100 * least / seconds,
           by_products > by_bytes ? "arithmetic" : "memory");
}

/* Fills every slot with a window of the full length. */
static double time_encoder(Scheduler *scheduler, const Settings *settings, Error *error)
{
    const Model *model = scheduler->runners[0]->model;
    int bins = model->network->config.mel_bins, count = model->window_frames * bins;
    float *mel = allocate(count, sizeof *mel, error);
    for (int i = 0; mel && i < count; i++) mel[i] = (float)(-6 * random_uniform(0, i));
    Settings own = *settings;
    own.decoder = &attention_decoder;
    Window window = {&own, .language = model_find_language(model, "en", error),
                     .mel = {mel, model->window_frames, bins, NULL}};
    double best = mel ? INFINITY : NAN;
    for (int i = 0; mel && i < scheduler->runners[0]->lane_count && !isnan(best); i++) {
        double start = now();
        bool ok = slot_start(&scheduler->runners[0]->lanes[i].slot, &scheduler->context, &window,
                             (Attempt){.padding = PADDING_FULL}, error);
        best = ok ? fmin(best, now() - start) : NAN;
    }
    free(mel);
    return best;
}

static double time_step(Scheduler *scheduler, int windows, int beam)
{
    Batch *batch = &scheduler->runners[0]->batch;
    double start = now();
    for (int step = 0; step < STEPS; step++) {
        batch_clear(batch);
        for (int i = 0; i < windows; i++) {
            DecoderState *state = &scheduler->runners[0]->lanes[i].slot.state;
            if (!step) decoder_state_rewind(state);
            batch_add_window(batch, state, (AttentionConstraint){0});
            for (int b = 0; b < beam; b++)
                batch_add_query(batch, batch_add_token(batch, b, step, step + b))->wanted =
                    beam + 1;
        }
        batch_run(batch, &scheduler->context, scheduler->runners[0]->model->network, NULL);
    }
    return (now() - start) / STEPS;
}

static bool report(Scheduler *scheduler, const Machine *machine, int beam, Error *error)
{
    const TransformerConfig *config = &scheduler->runners[0]->model->network->config;
    Settings settings = {.beam = beam, .length_penalty = NAN};
    double seconds = time_encoder(scheduler, &settings, error);
    if (isnan(seconds)) return false;
    printf("Peak %.0f G int8 multiply-adds a second, bandwidth %.1f GB/s\n",
           machine->products / 1e9, machine->bytes / 1e9);
    printf("%-26s%8s%8s%10s%10s%9s  %s\n", "", "G ops", "MB", "floor ms", "ms", "reached",
           "bound by");
    print_row(machine, "encoder, one full window", encoder_work(config), seconds);
    const int counts[] = {1, scheduler->runners[0]->lane_count};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        char name[40];
        snprintf(name, sizeof name, "decoder step, %d window%s", counts[i], i ? "s" : "");
        print_row(machine, name, step_work(config, counts[i], beam),
                  time_step(scheduler, counts[i], beam));
    }
    if (!context_ok(&scheduler->context)) *error = scheduler->context.error;
    return context_ok(&scheduler->context);
}

int main(int count, char **words)
{
    int threads = count == 4 ? (int)strtol(words[2], NULL, 10) : 0;
    int beam = count == 4 ? (int)strtol(words[3], NULL, 10) : 0;
    if (threads < 1 || beam < 1 || beam > MAX_BEAM) {
        fputs("usage: floor MODEL_FOLDER THREADS BEAM\n", stderr);
        return 2;
    }
    Error error;
    Model model = {0};
    Machine machine = {0};
    bool ok = measure_machine(&machine, threads, &error) &&
              model_open(&model, words[1], true, (Progress){0}, &error);
    Scheduler *scheduler = ok ? scheduler_create(&model, threads, 0, &error) : NULL;
    ok = scheduler && report(scheduler, &machine, beam, &error);
    if (!ok) fprintf(stderr, "floor: %s\n", error.message);
    scheduler_free(scheduler);
    model_close(&model);
    return !ok;
}
