/* The training configurations in models/native/presets/, built into the program. */
#ifndef ASR_MODELS_NATIVE_PRESETS_H
#define ASR_MODELS_NATIVE_PRESETS_H

#include "base/options/preset.h"

/* Ends with a NULL name. The first sets every key. */
extern const Preset presets[];

#endif
