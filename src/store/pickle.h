/* Python's pickle, in protocols 2 to 5, read as data. Nothing is imported or called: a call is only
 * recorded, as its function's name and its arguments. */
#ifndef ASR_STORE_PICKLE_H
#define ASR_STORE_PICKLE_H

#include "base/buffer.h"

/* Whisper large takes about 30,000. Nothing recurses, so nesting has no limit of its own. */
enum { PICKLE_MAX_OPCODES = 1 << 20 };

typedef enum {
    PICKLE_OTHER, /* None, a boolean, a float or a huge integer */
    PICKLE_INTEGER,
    PICKLE_STRING,
    PICKLE_SEQUENCE,
    PICKLE_DICT,
    PICKLE_GLOBAL,
    PICKLE_CALL,
    PICKLE_PERSISTENT, /* a reference to something outside the pickle */
} PickleKind;

/* Points into the input, and is not NUL-terminated. */
typedef struct {
    const char *text;
    size_t size;
} PickleText;

typedef struct PickleValue PickleValue;

/* Values may be shared, and may contain themselves. */
struct PickleValue {
    PickleKind kind;
    int64_t integer;
    PickleText text, module;     /* a global's name is its `text` */
    const PickleValue *function; /* of a call */
    const PickleValue *argument; /* a call's tuple, or a persistent id */

    /* Of a sequence. In a dictionary, or the result of a call, keys alternate with values. */
    PickleValue **items;
    size_t count, capacity;

    PickleValue *older; /* the value that was made before it */
};

typedef struct {
    const PickleValue *root;
    PickleValue *newest; /* leads to all values */
    size_t size;         /* the bytes that it took up */
} Pickle;

/* Reads the pickle that the bytes begin with. Call pickle_free even if it fails. */
bool pickle_read(Pickle *pickle, const uint8_t *bytes, size_t size, Error *error);
void pickle_free(Pickle *pickle);

bool pickle_spells(PickleText text, const char *wanted);

/* NULL unless `sequence` is one, with an item of that kind at that place. */
const PickleValue *pickle_item(const PickleValue *sequence, size_t index, PickleKind kind);

#endif
