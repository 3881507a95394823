/* Puts a network where a device can run it. */
#ifndef ASR_TRANSCRIBE_SCHEDULER_PLACEMENT_H
#define ASR_TRANSCRIBE_SCHEDULER_PLACEMENT_H

#include "models/layers/transformer.h"

/* A copy of a network in a device's own memory. Start from {0}; it must not move. */
typedef struct {
    Transformer network;
    Device *device;
    char *storage;
    size_t size;
} Placement;

/* Refuses, by name, an op that the network needs and the device lacks. */
bool placement_check_ops(const Device *device, const TransformerConfig *config, Error *error);

/* Returns the network itself if the device can read it, and otherwise the copy, whose matrices are
 * packed unless the device is exact. Call placement_free even if this fails. */
const Transformer *placement_make(Placement *placement, Device *device, const Transformer *network,
                                  Error *error);
void placement_free(Placement *placement);

#endif
