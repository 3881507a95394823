#include "transcribe/scheduler/placement.h"

#include <stdlib.h>

enum { ALIGNMENT = 256, VALUES_AT_ONCE = 1 << 20 };

/* The rest of the table is needed by every network. */
bool placement_check_ops(const Device *device, const TransformerConfig *config, Error *error)
{
    const DeviceTable *table = device->table;
    int kind = config->cross.kind;
    bool has_maps = kind != ATTENTION_ORDINARY, has_stops = cross_has_stops(&config->cross);
    bool rotates = config->encoder.position_kind == POSITIONS_ROTARY ||
                   config->decoder.position_kind == POSITIONS_ROTARY;
    const struct {
        const char *name;
        bool needed, present;
    } ops[] = {
        {"rotate", rotates, table->rotate && table->rotate_backward},
        {"depthwise", config->convolution_taps, table->depthwise && table->depthwise_backward},
        {"depthwise_2d", config->stem == STEM_SEPARABLE,
         table->depthwise_2d && table->depthwise_2d_backward},
        {"ctc", config->ctc, table->ctc},
        {"score", has_maps, table->score && table->score_backward},
        {"mix", has_maps, table->mix && table->mix_backward},
        {"map_guide", has_maps, table->map_guide},
        {"track", has_maps, table->track},
        {"locate", kind == ATTENTION_LOCATION, table->locate && table->locate_backward},
        {"expect_stops", has_stops, table->expect_stops && table->expect_stops_backward},
        {"chunk", has_stops && kind != ATTENTION_HARD, table->chunk && table->chunk_backward},
    };
    for (size_t i = 0; i < COUNT_OF(ops); i++) {
        if (ops[i].needed && !ops[i].present) {
            return FAIL(error, ASR_ERROR_DEVICE,
                        "%s lacks the op '%s', which this model needs; use --device cpu",
                        device->name, ops[i].name);
        }
    }
    return true;
}

static bool is_packed(const Device *device, const Parameter *parameter)
{
    return parameter->packable && !device->exact;
}

static size_t size_of_rows(const Device *device, const Parameter *parameter, int rows)
{
    size_t each = is_packed(device, parameter) ? device->own_memory->packed_bytes : sizeof(float);
    return each * rows * parameter->weight->values.cols;
}

static size_t size_of(const Device *device, const Parameter *parameter)
{
    return roundup(size_of_rows(device, parameter, parameter->weight->values.rows), ALIGNMENT);
}

/* A matrix in int8 goes by way of floats. */
static bool send_parameter(Device *device, const Parameter *parameter, char *to, Error *error)
{
    const Weight *weight = parameter->weight;
    int cols = weight->values.cols, step = howmany(VALUES_AT_ONCE, cols);
    float *unpacked = allocate(weight->packed ? step : 0, cols * sizeof *unpacked, error);
    if (!unpacked) return false;
    for (int first = 0; first < weight->values.rows; first += step) {
        int rows = MIN(step, weight->values.rows - first);
        for (int r = 0; weight->packed && r < rows; r++)
            unpack_column(weight->packed, first + r, cols, unpacked + (size_t)r * cols);
        const float *values = weight->packed ? unpacked : tensor_row(weight->values, first);
        char *place = to + size_of_rows(device, parameter, first);
        if (is_packed(device, parameter)) {
            device->own_memory->pack(device, place, values, (size_t)rows * cols);
        } else {
            device->table->copy(device, place, values, size_of_rows(device, parameter, rows));
        }
    }
    free(unpacked);
    return device_wait(device, error);
}

static bool can_read(Device *device, const Transformer *network)
{
    const Weight *first = network->parameters.items[0].weight;
    return !device->own_memory ||
           (!first->packed && device->own_memory->holds(device, first->values.data));
}

static bool send_weights(Placement *placement, Device *device, const Parameter *from, Error *error)
{
    const ParameterList *copies = &placement->network.parameters;
    for (size_t i = 0; i < copies->count; i++) placement->size += size_of(device, &from[i]);
    placement->device = device;
    char *next = placement->storage = device->own_memory->allocate(device, placement->size);
    if (!next) return device_fail_memory(device, error);
    for (size_t i = 0; i < copies->count; next += size_of(device, &from[i++])) {
        if (!send_parameter(device, &from[i], next, error)) return false;
        if (is_packed(device, &from[i])) {
            copies->items[i].weight->packed = next;
        } else {
            copies->items[i].weight->values.data = (float *)next;
        }
    }
    return true;
}

const Transformer *placement_make(Placement *placement, Device *device, const Transformer *network,
                                  Error *error)
{
    if (!placement_check_ops(device, &network->config, error)) return NULL;
    if (can_read(device, network)) return network;
    if (!transformer_init(&placement->network, &network->config, error)) return NULL;
    const char *remedy = device->remedy;
    device->remedy = "the weights do not fit, so use a smaller model";
    bool sent = send_weights(placement, device, network->parameters.items, error);
    device->remedy = remedy;
    return sent ? &placement->network : NULL;
}

void placement_free(Placement *placement)
{
    Device *device = placement->device;
    if (placement->storage) device->table->release(device, placement->storage, placement->size);
    transformer_free(&placement->network);
    *placement = (Placement){0};
}
