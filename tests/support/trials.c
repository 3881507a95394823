#include "tests/support/trials.h"

#include <stdio.h>

/* Of each value, as a share of the largest in its note. */
#define TOLERANCE 3e-5
#define NARROW_TOLERANCE 6e-3

bool use_test_plugin(void)
{
    const char *real = getenv("ASR_TEST_GPU"), *program = getenv("ASR_PROGRAM");
    assert_non_null(program);
    char shim[4096];
    snprintf(shim, sizeof shim, "%.*s/tests/device/libasr-shim.so",
             (int)(strrchr(program, '/') - program), program);
    setenv("ASR_CUDA_PLUGIN", real ? real : shim, 1);
    return real;
}

Device *open_cuda(bool exact)
{
    use_test_plugin();
    Error error;
    Device *device = device_open((DeviceChoice){DEVICE_CUDA, .exact = exact}, &error);
    assert_ok(device, error);
    return device;
}

static void fill(Trial *trial, float *to, size_t count, uint64_t key, float reach)
{
    float *values = malloc(count * sizeof *values + 1);
    for (size_t i = 0; i < count; i++) values[i] = reach * roundf(128 * random_value(key, i)) / 128;
    Device *device = trial->context.device;
    device->table->copy(device, to, values, count * sizeof *values);
    free(values);
}

Tensor trial_input(Trial *trial, int rows, int cols, float reach, bool differentiable)
{
    assert_true(trial->input_count < MOST_TRIAL_INPUTS);
    Tensor input = context_tensor(&trial->context, rows, cols, differentiable);
    assert_ok(input.data, trial->context.error);
    uint64_t key = 2 * (uint64_t)trial->input_count;
    fill(trial, input.data, (size_t)rows * cols, key, reach);
    if (input.grad) fill(trial, input.grad, (size_t)rows * cols, key + 1, 0.125f);
    return trial->inputs[trial->input_count++] = input;
}

typedef struct {
    const char *label;
    size_t count;
    double tolerance;
} Note;

static void add_note(Trial *trial, Note note, const float *values)
{
    assert_ok(context_ok(&trial->context), trial->context.error);
    buffer_append(&trial->notes, &note, sizeof note);
    buffer_append(&trial->values, values, note.count * sizeof *values);
}

void trial_note(Trial *trial, const char *label, const float *values, size_t count)
{
    bool rounded = trial->narrow && trial->lenient;
    add_note(trial, (Note){label, count, rounded ? NARROW_TOLERANCE : TOLERANCE}, values);
}

void trial_note_number(Trial *trial, const char *label, double value)
{
    trial_note(trial, label, &(float){(float)value}, 1);
}

void trial_note_integer(Trial *trial, const char *label, int value)
{
    add_note(trial, (Note){label, 1, 0}, &(float){(float)value});
}

void trial_note_tensor(Trial *trial, const char *label, Tensor tensor)
{
    trial_note(trial, label, op_output(&trial->context, tensor), (size_t)tensor.rows * tensor.cols);
}

void trial_finish(Trial *trial, Tensor out)
{
    if (out.data) trial_note_tensor(trial, "the result", out);
    if (out.grad) fill(trial, out.grad, (size_t)out.rows * out.cols, 999, 1);
    context_backward(&trial->context);
    for (const Tensor *input = trial->inputs; input < trial->inputs + trial->input_count; input++) {
        Tensor gradient = {input->grad, NULL, input->rows, input->cols};
        if (gradient.data) trial_note_tensor(trial, "a gradient", gradient);
    }
}

/* Each tensor is an allocation of its own, so that a sanitizer sees a kernel stray from it. */
static Trial run_scene(Scene *scene, int variant, Device *device)
{
    assert_non_null(device);
    device->block_size = 1;
    Trial trial = {{.device = device, .recording = true, .dropout = 0.25f, .random_key = 7},
                   .narrow = device->own_memory && !device->exact};
    scene(&trial, variant);
    assert_ok(context_ok(&trial.context), trial.context.error);
    context_free(&trial.context);
    device_free(device);
    return trial;
}

static void free_notes(Trial *trial)
{
    buffer_free(&trial->notes);
    buffer_free(&trial->values);
}

static void compare(const char *device, int variant, Trial trial, const Trial *reference)
{
    assert_int_equal(trial.values.size, reference->values.size);
    const float *actual = (const float *)trial.values.data;
    const float *expected = (const float *)reference->values.data;
    const Note *notes = (const Note *)trial.notes.data;
    for (size_t n = 0; n < trial.notes.size / sizeof *notes; n++) {
        double largest = 0;
        for (size_t i = 0; i < notes[n].count; i++)
            largest = isinf(expected[i]) ? largest : fmax(largest, fabsf(expected[i]));
        for (size_t i = 0; i < notes[n].count; i++) {
            if (actual[i] == expected[i] ||
                fabsf(actual[i] - expected[i]) <= notes[n].tolerance * largest)
                continue;
            fail_msg("%s, variant %d, note %zu (%s): value %zu is %g, not %g; the largest is %g",
                     device, variant, n, notes[n].label, i, actual[i], expected[i], largest);
        }
        actual += notes[n].count;
        expected += notes[n].count;
    }
    free_notes(&trial);
}

void conform(Scene *scene, int variants)
{
    Error error;
    for (int v = 0; v < variants; v++) {
        Trial reference = run_scene(scene, v, cpu_device_create(1, &error));
        assert_true(reference.values.size > 0);
        compare("cpu, 2 threads", v, run_scene(scene, v, cpu_device_create(2, &error)), &reference);
        compare("cuda, f32", v, run_scene(scene, v, open_cuda(true)), &reference);
        compare("cuda, bf16", v, run_scene(scene, v, open_cuda(false)), &reference);
        free_notes(&reference);
    }
}
