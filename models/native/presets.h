/* The training configurations in models/native/presets/, built into the program. */
#ifndef ASR_MODELS_NATIVE_PRESETS_H
#define ASR_MODELS_NATIVE_PRESETS_H

typedef struct {
    const char *name;
    const char *text; /* INI */
} Preset;

/* Ends with a NULL name. The first sets every key. */
extern const Preset presets[];

#endif
