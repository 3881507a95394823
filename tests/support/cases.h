/* The small models of tests/fixtures/training/cases.txt, which has a line for each option. */
#ifndef ASR_TESTS_SUPPORT_CASES_H
#define ASR_TESTS_SUPPORT_CASES_H

#include "tests/support/numbers.h"
#include "tests/support/synthetic.h"
#include "train/tasks/recognition/config.h"

#define CASES_FOLDER "tests/fixtures/training"

typedef struct {
    const char *name;
    TrainConfig config;
} Case;

/* base.ini, and then words of the form KEY=VALUE. */
void case_configure(TrainConfig *config, const char *overrides);

/* Runs the test once for each case, which it finds in `*state`. Returns the number of failures. */
int run_on_every_case(CMUnitTestFunction test);

const Case *case_named(const char *name);

/* With synthetic parameters. */
void case_start(const Case *item, int threads, Trainer *trainer);

/* Among its utterances are one with a single frame and no text, one whose text does not fit CTC,
 * and, if `number` is even, one that is longer than a tile. */
Examples case_batch(const Case *item, int number);

/* These fail the test on an error. */
Losses accumulate(Trainer *trainer, const Objective *objective, const Examples *batch,
                  uint64_t key);
Losses evaluate(Trainer *trainer, const Objective *objective, const Examples *batch);

#endif
