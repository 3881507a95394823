/* Opens the device that the user chose. */
#ifndef ASR_DEVICE_CHOICE_H
#define ASR_DEVICE_CHOICE_H

#include "device/device.h"

#define DEVICE_NAMES "cpu|cuda"
enum { DEVICE_CPU, DEVICE_CUDA };

typedef struct {
    int kind;
    int threads;        /* of the CPU */
    bool exact;         /* as in Device */
    const char *remedy; /* as in Device */
} DeviceChoice;

/* A failure says what is missing. */
Device *device_open(DeviceChoice choice, Error *error);

/* Finds that out before a long wait for a model or a corpus. */
bool device_probe(int kind, Error *error);

#endif
