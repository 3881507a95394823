/* The embeddings of what is thought to be one voice, summed so that any two such groups can be
 * compared at once. An embedding is the voice's own direction plus noise, which is the larger the
 * shorter the speech, and the measures here estimate what a cosine would be without it. */
#ifndef ASR_DIARIZE_VOICEPRINT_H
#define ASR_DIARIZE_VOICEPRINT_H

#include "diarize/evidence.h"

/* With r the cosine that an embedding is expected to have with its voice: */
typedef struct {
    float *sum;           /* [dimensions], of r times each */
    double mass, squares; /* the sums of r^2 and of r^4 */
    double energy;        /* sum . sum */
    double seconds;
    double brief_seconds; /* of those, in its brief members */
    int count;
} Voiceprint;

/* Empty ones, in one block for free(). */
Voiceprint *voiceprints_create(size_t count, int dimensions, Error *error);

float embedding_dot(const float *a, const float *b, int dimensions);

/* r^2 for a subsegment. */
double voiceprint_reliability(const Evidence *evidence, size_t index);

/* Adds a subsegment, or with a `sign` of -1 takes it out again. */
void voiceprint_add(Voiceprint *print, const Evidence *evidence, size_t index, int sign);

/* Leaves `other` empty. */
void voiceprint_absorb(Voiceprint *print, Voiceprint *other, int dimensions);

/* The cosine of two voices: near 1 if they are the same. Neither may be empty. */
double voiceprint_likeness(const Voiceprint *a, const Voiceprint *b, int dimensions);

/* The log-likelihood ratio of a subsegment that is not in it being of that voice. */
double voiceprint_score(const Voiceprint *print, const Evidence *evidence, size_t index);

#endif
