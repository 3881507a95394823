/* Linear layers in int8: with weights that are packed already, or, in training, with floats that
 * are packed for each product. */
#ifndef ASR_DEVICE_CPU_PACKED_LINEAR_H
#define ASR_DEVICE_CPU_PACKED_LINEAR_H

#include "device/cpu/cpu.h"

/* Also reserves what the backward pass will need. */
bool packed_linear(Device *device, const LinearCall *call);

/* The gradient of x, from that of the sums. A packed weight is frozen. */
void packed_linear_backward(Device *device, const LinearCall *call);

/* Whether the call allows it, and is large enough to repay the packing. */
bool coarse_pays(const LinearCall *call);

/* Also reserves what the backward pass will need. */
bool coarse_linear(Device *device, const LinearCall *call);

/* The gradients of x and of the weight, from that of the sums. */
void coarse_linear_backward(Device *device, const LinearCall *call);

#endif
