#include "models/layers/parameters.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

void parameters_add(ParameterList *list, Weight *weight, const char *prefix, const char *name,
                    Shape shape, Role role)
{
    int64_t rows = shape.rank == 1 ? 1 : shape.sizes[0], count = 1;
    for (int i = 0; i < shape.rank; i++) count *= shape.sizes[i];
    *weight = (Weight){.values = {.rows = (int)rows, .cols = (int)(count / rows)}};
    if (list->error.status != ASR_OK ||
        !array_reserve(&list->items, &list->capacity, list->count + 1, sizeof *list->items,
                       &list->error)) {
        return;
    }
    Parameter *parameter = &list->items[list->count++];
    *parameter = (Parameter){.shape = shape,
                             .role = role,
                             .packable = role <= ROLE_TOKENS,
                             .weight = weight,
                             .frozen = role == ROLE_STATISTIC};
    snprintf(parameter->name, sizeof parameter->name, "%s.%s", prefix, name);
}

void parameters_free(ParameterList *list)
{
    free(list->items);
    *list = (ParameterList){0};
}

const char *parameter_bare_name(const char *name)
{
    return strncmp(name, "model.", strlen("model.")) == 0 ? name + strlen("model.") : name;
}
