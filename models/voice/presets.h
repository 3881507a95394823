/* The training configurations in models/voice/presets/, built into the program. */
#ifndef ASR_MODELS_VOICE_PRESETS_H
#define ASR_MODELS_VOICE_PRESETS_H

#include "base/options/preset.h"

/* The first sets every key. */
extern const Preset voice_presets[];

#endif
