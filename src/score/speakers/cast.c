#include "score/speakers/cast.h"

#include <string.h>

#include "text/interner.h"

bool cast_number(const Cues *cues, Cast *cast, Error *error)
{
    Interner names = {0};
    cast->numbers = allocate(cues->count, sizeof *cast->numbers, error);
    bool ok = cast->numbers != NULL;
    for (size_t i = 0; ok && i < cues->count; i++) {
        const char *name = cues->items[i].speaker ? cues->items[i].speaker : "";
        int32_t number = interner_add(&names, name, strlen(name), error);
        cast->numbers[i] = (size_t)number;
        ok = number >= 0 &&
             (number < MAX_SCORED_SPEAKERS ||
              FAIL(error, ASR_ERROR_FORMAT,
                   "over the limit of %d speakers in a recording; give each recording its own name",
                   MAX_SCORED_SPEAKERS));
    }
    cast->count = (size_t)names.count;
    interner_free(&names);
    return ok;
}
