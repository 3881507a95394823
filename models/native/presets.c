#include "models/native/presets.h"

#include <stddef.h>

#include "base/embed.h"

EMBED(preset_tiny, "models/native/presets/tiny.ini");
EMBED(preset_conformer, "models/native/presets/conformer.ini");
EMBED(preset_small, "models/native/presets/small.ini");
EMBED(preset_librispeech_100, "models/native/presets/librispeech-100.ini");
EMBED(preset_text, "models/native/presets/text.ini");

const Preset presets[] = {
    {"tiny", preset_tiny},   {"conformer", preset_conformer},
    {"small", preset_small}, {"librispeech-100", preset_librispeech_100},
    {"text", preset_text},   {NULL, NULL},
};
