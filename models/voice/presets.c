#include "models/voice/presets.h"

#include <stddef.h>

#include "base/embed.h"

EMBED(preset_voice, "models/voice/presets/voice.ini");
EMBED(preset_voice_autoregressive, "models/voice/presets/voice-autoregressive.ini");

const Preset voice_presets[] = {
    {"voice", preset_voice},
    {"voice-autoregressive", preset_voice_autoregressive},
    {NULL, NULL},
};
