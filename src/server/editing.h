/* The recording and the transcript that `asr edit` serves. */
#ifndef ASR_SERVER_EDITING_H
#define ASR_SERVER_EDITING_H

#include <pthread.h>

#include "edit/draft_file.h"
#include "edit/sound.h"

typedef struct {
    uint64_t id;          /* the same whenever this transcript is edited */
    SoundWish sound;      /* its path, track and channel */
    pthread_mutex_t lock; /* guards the rest */
    DraftFile file;
    Buffer levels; /* empty until a page has had them all */
} Editing;

#endif
