/* Lets host code at the numbers of a learner whose device has its own memory. During a visit the
 * learner's arrays and its parameters' values point to a copy, and no op may run. On the CPU a
 * visit does nothing. */
#ifndef ASR_TRAIN_LOOP_VISIT_H
#define ASR_TRAIN_LOOP_VISIT_H

#include "train/loop/learner.h"

enum { VISIT_READ = 0, VISIT_WRITE = 1, VISIT_OPTIMISER = 2 /* gradients and moments too */ };

bool learner_visit(Learner *learner, int purposes, Error *error);

/* Passes `ok` on. What was written is kept only if it is true. */
bool learner_leave(Learner *learner, int purposes, bool ok, Error *error);

/* Whether `work`, which is evaluated during a visit, is true. */
#define VISITING(learner, purposes, work, error)                                                   \
    (learner_visit(learner, purposes, error) && learner_leave(learner, purposes, work, error))

#endif
