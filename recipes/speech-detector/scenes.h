/* Training examples: speech, other sounds and silence, distorted and mixed as mel power. */
#ifndef ASR_RECIPES_SCENES_H
#define ASR_RECIPES_SCENES_H

#include "recipes/speech-detector/sounds.h"

enum { LONGEST_SCENE = 800 }; /* frames */

/* Writes the detector's features, and a class for each of its positions. `frames` is a multiple of
 * its stride. */
void scene_make(const Sounds *sounds, uint64_t key, int frames, float *features, int32_t *classes);

#endif
