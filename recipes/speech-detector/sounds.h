/* The recordings that scenes are made of, as mel power in memory. */
#ifndef ASR_RECIPES_SOUNDS_H
#define ASR_RECIPES_SOUNDS_H

#include "base/buffer.h"

typedef struct {
    float *power; /* [frames][VAD_BINS], scaled so that its loud frames sum to 1 */
    bool *spoken; /* of each frame; NULL unless it is speech */
    int frames;
} Sound;

/* Sounds of one origin. A group is as likely to be drawn as any other of its kind. */
typedef struct {
    char name[32];
    Sound *sounds;
    size_t count, capacity;
} Group;

enum { MOST_GROUPS = 32 };

typedef struct {
    Group groups[MOST_GROUPS];
    int count;
} Shelf;

/* Start from {0}. */
typedef struct {
    Shelf speech, other;
    Sound hiss;
} Sounds;

/* Reads lines of "speech|other<TAB>group<TAB>path", holds every tenth folder of speech and every
 * tenth other file out for validation, and adds synthetic sounds to both. */
bool sounds_load(const char *list, Sounds *train, Sounds *valid, Error *error);
void sounds_free(Sounds *sounds);

const Sound *shelf_draw(const Shelf *shelf, uint64_t key);

#endif
