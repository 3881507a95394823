/* A model lists its parameters once, by checkpoint name and shape. Whoever owns the numbers then
 * walks the list and points each Weight at them. */
#ifndef ASR_MODELS_LAYERS_PARAMETERS_H
#define ASR_MODELS_LAYERS_PARAMETERS_H

#include "base/buffer.h"
#include "ops/ops.h"

/* In memory, the first dimension is the rows and the rest are the columns; a vector is one row. */
typedef struct {
    int rank;
    int64_t sizes[4];
} Shape;

typedef enum {
    ROLE_MATRIX,
    ROLE_TOKENS,       /* may be held in int8 */
    ROLE_EXACT_MATRIX, /* whose inputs range too widely for that */
    ROLE_POSITIONS,
    ROLE_FILTERS,
    ROLE_BIAS,
    ROLE_HEAD_BIAS, /* with a row for each head, yet no matrix, so it does not decay */
    ROLE_GAIN,
    ROLE_STATISTIC, /* of a batch norm, which no gradient changes */
} Role;

typedef struct {
    char name[80];
    Role role;
    Shape shape;
    bool packable;
    Weight *weight;
    Linear *linear; /* whose matrix it is, if that can have an adapter */
    bool frozen;    /* in training */
} Parameter;

/* Start from {0}. Once memory runs out, `error` stays set and nothing more is added. */
typedef struct {
    Parameter *items;
    size_t count, capacity;
    Error error;
} ParameterList;

/* Adds "PREFIX.NAME", and gives the weight its rows and columns. */
void parameters_add(ParameterList *list, Weight *weight, const char *prefix, const char *name,
                    Shape shape, Role role);
void parameters_free(ParameterList *list);

/* Without any "model." before it. */
const char *parameter_bare_name(const char *name);

#endif
