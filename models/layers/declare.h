/* For the files that list a network's parameters. */
#ifndef ASR_MODELS_LAYERS_DECLARE_H
#define ASR_MODELS_LAYERS_DECLARE_H

#include "models/layers/transformer.h"

typedef struct {
    char text[72];
} ParameterName;

ParameterName name_join(const char *prefix, const char *part);

void declare_linear(ParameterList *list, Linear *linear, ParameterName name, int inputs,
                    int outputs, bool biased);
void declare_norm(ParameterList *list, Norm *norm, ParameterName name, int width);

/* A weight of any shape, with a bias for each of its rows. */
void declare_layer(ParameterList *list, Linear *linear, ParameterName name, Shape shape, Role role,
                   bool biased);

#endif
