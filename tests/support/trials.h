/* The conformance suite's harness: runs a scene of ops on every device, and compares what it notes
 * with what it notes on the CPU with one thread. */
#ifndef ASR_TESTS_SUPPORT_TRIALS_H
#define ASR_TESTS_SUPPORT_TRIALS_H

#include "device/choice.h"
#include "ops/attention/alignment.h"
#include "tests/support/numbers.h"

/* Points the CUDA device at the host shim, or at a real plug-in under `make test-gpu`. Returns
 * whether it is the latter. */
bool use_test_plugin(void);

Device *open_cuda(bool exact);

enum { MOST_TRIAL_INPUTS = 32 };

typedef struct {
    Context context; /* recording */
    bool narrow;     /* the device rounds operands to 16 bits */
    bool lenient;    /* set by a scene in which that changes the results */
    Tensor inputs[MOST_TRIAL_INPUTS];
    int input_count;
    Buffer notes, values;
} Trial;

/* Random values within `reach`, a power of two, which 16 bits hold exactly. A gradient starts
 * random too, so that a pass that overwrites it shows. */
Tensor trial_input(Trial *trial, int rows, int cols, float reach, bool differentiable);

void trial_note(Trial *trial, const char *label, const float *values, size_t count);
void trial_note_number(Trial *trial, const char *label, double value);
void trial_note_integer(Trial *trial, const char *label, int value);
void trial_note_tensor(Trial *trial, const char *label, Tensor tensor);

/* Notes `out`, if there is one, then goes back from a random gradient of it, and notes the inputs'.
 */
void trial_finish(Trial *trial, Tensor out);

typedef void Scene(Trial *trial, int variant);
void conform(Scene *scene, int variants);

#endif
