#include "diarize/voiceprint.h"

#include <math.h>

/* How much a second of overlapped speech is worth. */
#define OVERLAP_WORTH 0.1

/* The weight, in squared mass, of the embedder's scale against a group's own coherence. */
#define PRIOR_WEIGHT 1.0

/* Less is not one voice, and more is one sound played again. */
#define LEAST_COHERENCE 0.6
#define MOST_COHERENCE 1.3

/* The inverse of the variance of an embedding's cosine with a voice. See cluster.h for the data. */
#define PRECISION 40.0

/* Less is a word or two. */
#define BRIEF_SECONDS 1.5

Voiceprint *voiceprints_create(size_t count, int dimensions, Error *error)
{
    Voiceprint *prints = allocate(count, sizeof *prints + dimensions * sizeof(float), error);
    for (size_t i = 0; prints && i < count; i++)
        prints[i].sum = (float *)(prints + count) + i * dimensions;
    return prints;
}

float embedding_dot(const float *a, const float *b, int dimensions)
{
    enum { CHAINS = 16 }; /* which the compiler may put in vectors */
    float sums[CHAINS] = {0}, total = 0;
    int i = 0;
    for (; i + CHAINS <= dimensions; i += CHAINS) {
        for (int c = 0; c < CHAINS; c++) sums[c] += a[i + c] * b[i + c];
    }
    for (; i < dimensions; i++) total += a[i] * b[i];
    for (int c = 0; c < CHAINS; c++) total += sums[c];
    return total;
}

double voiceprint_reliability(const Evidence *evidence, size_t index)
{
    const Subsegment *speech = evidence_at(evidence, index);
    double whole = (double)(speech->end - speech->begin) * FRAME_SECONDS;
    double seconds = fmax(speech->alone, OVERLAP_WORTH * whole);
    return evidence->scale.ceiling * seconds / (seconds + evidence->scale.half_seconds);
}

void voiceprint_add(Voiceprint *print, const Evidence *evidence, size_t index, int sign)
{
    double reliability = voiceprint_reliability(evidence, index);
    const float *embedding = evidence_embedding(evidence, index);
    float weight = (float)(sign * sqrt(reliability));
    print->count += sign;
    for (int i = 0; i < evidence->dimensions; i++) print->sum[i] += weight * embedding[i];
    print->mass += sign * reliability;
    print->squares += sign * reliability * reliability;
    double alone = evidence_at(evidence, index)->alone;
    print->seconds += sign * alone;
    if (alone < BRIEF_SECONDS) print->brief_seconds += sign * alone;
    print->energy = embedding_dot(print->sum, print->sum, evidence->dimensions);
}

void voiceprint_absorb(Voiceprint *print, Voiceprint *other, int dimensions)
{
    for (int i = 0; i < dimensions; i++) {
        print->sum[i] += other->sum[i];
        other->sum[i] = 0;
    }
    print->mass += other->mass;
    print->squares += other->squares;
    print->seconds += other->seconds;
    print->brief_seconds += other->brief_seconds;
    print->count += other->count;
    print->energy = embedding_dot(print->sum, print->sum, dimensions);
    *other = (Voiceprint){.sum = other->sum};
}

/* How alike its members are, against what their lengths would suggest. A clean studio and a noisy
 * room differ in this, and so one threshold can serve both. */
static double coherence(const Voiceprint *print)
{
    double found = print->energy - print->mass,
           expected = print->mass * print->mass - print->squares;
    double ratio = (found + PRIOR_WEIGHT) / (expected + PRIOR_WEIGHT);
    return fmin(fmax(ratio, LEAST_COHERENCE), MOST_COHERENCE);
}

double voiceprint_likeness(const Voiceprint *a, const Voiceprint *b, int dimensions)
{
    return embedding_dot(a->sum, b->sum, dimensions) /
           (a->mass * b->mass * sqrt(coherence(a) * coherence(b)));
}

/* The cosine is taken to be normal about 0 for a stranger, and about `expected` for this voice. */
double voiceprint_score(const Voiceprint *print, const Evidence *evidence, size_t index)
{
    if (!print->count || print->energy <= 0) return 0;
    double mass = print->mass, sureness = mass * mass / (mass * mass - print->squares + mass);
    double expected = sqrt(voiceprint_reliability(evidence, index) * sureness);
    double cosine =
        embedding_dot(print->sum, evidence_embedding(evidence, index), evidence->dimensions) /
        sqrt(print->energy);
    return PRECISION * expected * (cosine - expected / 2);
}
