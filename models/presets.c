#include "models/presets.h"

#include <stddef.h>

#include "base/embed.h"

EMBED(preset_tiny, "models/presets/tiny.ini");
EMBED(preset_small, "models/presets/small.ini");
EMBED(preset_librispeech_100, "models/presets/librispeech-100.ini");

const Preset presets[] = {
    {"tiny", preset_tiny},
    {"small", preset_small},
    {"librispeech-100", preset_librispeech_100},
    {NULL, NULL},
};
