/* Monotonic alignment search (Kim and others, 2020): the best way to give each token, in order, a
 * run of one frame or more. */
#ifndef ASR_TRAIN_TASKS_VOICE_ALIGNMENT_SEARCH_H
#define ASR_TRAIN_TASKS_VOICE_ALIGNMENT_SEARCH_H

/* Maximises the sum of scores[frames][tokens] along the path, and overwrites them. There must be at
 * least as many frames as tokens. The durations add up to `frames`, whatever the scores are. */
void alignment_search(float *scores, int frames, int tokens, int *durations);

/* Adds `weight` times the logarithm of a prior around the diagonal: a normal curve with the
 * beta-binomial's spread, which is widest in the middle. */
void alignment_add_prior(float *scores, int frames, int tokens, float weight);

#endif
