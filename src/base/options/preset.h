/* A training configuration that is built into the program. A list ends with a NULL name. */
#ifndef ASR_BASE_OPTIONS_PRESET_H
#define ASR_BASE_OPTIONS_PRESET_H

typedef struct {
    const char *name;
    const char *text; /* INI */
} Preset;

#endif
