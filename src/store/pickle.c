#include "store/pickle.h"

#include <stdlib.h>
#include <string.h>

/* By their names in Python's pickletools. */
enum {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    BINFLOAT = 'G',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ = 0x81,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a,
    SHORT_BINUNICODE = 0x8c,
    STACK_GLOBAL = 0x93,
    MEMOIZE = 0x94,
    FRAME = 0x95,
};

typedef struct {
    Pickle *pickle;
    const uint8_t *at, *end;
    PickleValue stack; /* whose items are NULL for a mark */
    PickleValue memo;
    Error *error;
} Unpickler;

static bool malformed(const Unpickler *reader)
{
    return FAIL(reader->error, ASR_ERROR_FORMAT, "its pickle is malformed");
}

static bool take_text(Unpickler *reader, uint64_t size, PickleText *text)
{
    if (size > (uint64_t)(reader->end - reader->at))
        return FAIL(reader->error, ASR_ERROR_FORMAT, "its pickle is cut short");
    *text = (PickleText){(const char *)reader->at, size};
    reader->at += size;
    return true;
}

/* Little-endian, of at most 8 bytes. */
static bool take_number(Unpickler *reader, size_t width, uint64_t *number)
{
    PickleText bytes;
    if (!take_text(reader, width, &bytes)) return false;
    *number = 0;
    while (width--) *number = *number << 8 | (uint8_t)bytes.text[width];
    return true;
}

static bool take_line(Unpickler *reader, PickleText *line)
{
    size_t left = (size_t)(reader->end - reader->at);
    const uint8_t *end = memchr(reader->at, '\n', left);
    if (!take_text(reader, (end ? (size_t)(end - reader->at) : left) + 1, line)) return false;
    line->size--;
    return true;
}

static bool add_item(PickleValue *holder, PickleValue *item, Error *error)
{
    if (!array_reserve(&holder->items, &holder->capacity, holder->count + 1, sizeof(void *), error))
        return false;
    holder->items[holder->count++] = item;
    return true;
}

static PickleValue *make(Unpickler *reader, PickleValue content)
{
    PickleValue *value = allocate(1, sizeof *value, reader->error);
    if (!value) return NULL;
    *value = content;
    value->older = reader->pickle->newest;
    return reader->pickle->newest = value;
}

static bool push(Unpickler *reader, PickleValue content)
{
    PickleValue *value = make(reader, content);
    return value && add_item(&reader->stack, value, reader->error);
}

static PickleValue *peek(const Unpickler *reader, size_t depth)
{
    const PickleValue *stack = &reader->stack;
    PickleValue *value = depth < stack->count ? stack->items[stack->count - 1 - depth] : NULL;
    if (!value) malformed(reader);
    return value;
}

static PickleValue *pop(Unpickler *reader)
{
    PickleValue *value = peek(reader, 0);
    reader->stack.count -= value != NULL;
    return value;
}

static size_t count_to_mark(const Unpickler *reader)
{
    size_t count = 0;
    while (count < reader->stack.count && reader->stack.items[reader->stack.count - 1 - count])
        count++;
    return count;
}

/* Moves the top `count` values into `holder`, and drops the mark below them if there is to be one.
 */
static bool gather(Unpickler *reader, PickleValue *holder, size_t count, bool marked)
{
    if (count + marked > reader->stack.count) return malformed(reader);
    for (size_t depth = count; depth--;) {
        PickleValue *item = peek(reader, depth);
        if (!item || !add_item(holder, item, reader->error)) return false;
    }
    reader->stack.count -= count + marked;
    return true;
}

static bool push_tuple(Unpickler *reader, size_t count, bool marked)
{
    PickleValue *tuple = make(reader, (PickleValue){.kind = PICKLE_SEQUENCE});
    return tuple && gather(reader, tuple, count, marked) &&
           add_item(&reader->stack, tuple, reader->error);
}

static bool extend(Unpickler *reader, size_t count, bool marked, bool pairs)
{
    PickleValue *holder = peek(reader, count + marked);
    if (!holder) return false;
    bool fits = pairs ? (holder->kind == PICKLE_DICT || holder->kind == PICKLE_CALL) && !(count % 2)
                      : holder->kind == PICKLE_SEQUENCE;
    return fits ? gather(reader, holder, count, marked) : malformed(reader);
}

static bool push_integer(Unpickler *reader, size_t width, bool is_signed)
{
    PickleText skipped;
    uint64_t bits = 0;
    if (width > sizeof bits)
        return take_text(reader, width, &skipped) && push(reader, (PickleValue){0});
    if (!take_number(reader, width, &bits)) return false;
    if (is_signed && width && width < sizeof bits && bits >> (8 * width - 1))
        bits |= UINT64_MAX << 8 * width;
    return push(reader, (PickleValue){PICKLE_INTEGER, .integer = (int64_t)bits});
}

static bool push_string(Unpickler *reader, size_t width)
{
    uint64_t size = 0;
    PickleText text;
    return take_number(reader, width, &size) && take_text(reader, size, &text) &&
           push(reader, (PickleValue){PICKLE_STRING, .text = text});
}

/* Python numbers what it remembers in order, from 0 or 1. */
static bool remember(Unpickler *reader, uint64_t index)
{
    PickleValue *value = peek(reader, 0), *memo = &reader->memo;
    if (!value) return false;
    if (index > memo->count + 1) return malformed(reader);
    while (memo->count <= index) {
        if (!add_item(memo, NULL, reader->error)) return false;
    }
    memo->items[index] = value;
    return true;
}

static bool recall(Unpickler *reader, uint64_t index)
{
    const PickleValue *memo = &reader->memo;
    PickleValue *value = memo->items && index < memo->count ? memo->items[index] : NULL;
    return value ? add_item(&reader->stack, value, reader->error) : malformed(reader);
}

static bool push_global(Unpickler *reader, bool from_stack)
{
    PickleValue global = {.kind = PICKLE_GLOBAL};
    if (!from_stack) {
        return take_line(reader, &global.module) && take_line(reader, &global.text) &&
               push(reader, global);
    }
    const PickleValue *name = pop(reader), *module = name ? pop(reader) : NULL;
    if (!module || name->kind != PICKLE_STRING || module->kind != PICKLE_STRING)
        return malformed(reader);
    global.module = module->text;
    global.text = name->text;
    return push(reader, global);
}

static bool push_use(Unpickler *reader, PickleKind kind)
{
    PickleValue use = {kind, .argument = pop(reader)};
    return use.argument && (kind != PICKLE_CALL || (use.function = pop(reader))) &&
           push(reader, use);
}

static bool follow(Unpickler *reader, int opcode)
{
    uint64_t number = 0;
    switch (opcode) {
    case PROTO:
        return take_number(reader, 1, &number);
    case FRAME:
        return take_number(reader, 8, &number);
    case MARK:
        return add_item(&reader->stack, NULL, reader->error);
    case NONE:
    case NEWTRUE:
    case NEWFALSE:
        return push(reader, (PickleValue){0});
    case BINFLOAT:
        return take_number(reader, 8, &number) && push(reader, (PickleValue){0});
    case BININT:
        return push_integer(reader, 4, true);
    case BININT1:
        return push_integer(reader, 1, false);
    case BININT2:
        return push_integer(reader, 2, false);
    case LONG1:
        return take_number(reader, 1, &number) && push_integer(reader, number, true);
    case SHORT_BINBYTES:
    case SHORT_BINSTRING:
    case SHORT_BINUNICODE:
        return push_string(reader, 1);
    case BINBYTES:
    case BINSTRING:
    case BINUNICODE:
        return push_string(reader, 4);
    case EMPTY_DICT:
        return push(reader, (PickleValue){.kind = PICKLE_DICT});
    case EMPTY_LIST:
    case EMPTY_TUPLE:
        return push_tuple(reader, 0, false);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return push_tuple(reader, (size_t)opcode - TUPLE1 + 1, false);
    case TUPLE:
        return push_tuple(reader, count_to_mark(reader), true);
    case APPEND:
        return extend(reader, 1, false, false);
    case APPENDS:
        return extend(reader, count_to_mark(reader), true, false);
    case SETITEM:
        return extend(reader, 2, false, true);
    case SETITEMS:
        return extend(reader, count_to_mark(reader), true, true);
    case MEMOIZE:
        return remember(reader, reader->memo.count);
    case BINPUT:
        return take_number(reader, 1, &number) && remember(reader, number);
    case LONG_BINPUT:
        return take_number(reader, 4, &number) && remember(reader, number);
    case BINGET:
        return take_number(reader, 1, &number) && recall(reader, number);
    case LONG_BINGET:
        return take_number(reader, 4, &number) && recall(reader, number);
    case GLOBAL:
        return push_global(reader, false);
    case STACK_GLOBAL:
        return push_global(reader, true);
    case NEWOBJ:
    case REDUCE:
        return push_use(reader, PICKLE_CALL);
    case BINPERSID:
        return push_use(reader, PICKLE_PERSISTENT);
    case BUILD:
        return pop(reader); /* an object's attributes are dropped */
    default:
        return FAIL(reader->error, ASR_ERROR_FORMAT,
                    "its pickle has the opcode 0x%02x, which weights do not need", opcode);
    }
}

static bool follow_all(Unpickler *reader)
{
    for (int count = 0; count < PICKLE_MAX_OPCODES; count++) {
        uint64_t opcode = 0;
        if (!take_number(reader, 1, &opcode)) return false;
        if (opcode == STOP) return (reader->pickle->root = pop(reader));
        if (!follow(reader, (int)opcode)) return false;
    }
    return FAIL(reader->error, ASR_ERROR_FORMAT, "its pickle has more than the limit of %d opcodes",
                PICKLE_MAX_OPCODES);
}

bool pickle_read(Pickle *pickle, const uint8_t *bytes, size_t size, Error *error)
{
    *pickle = (Pickle){0};
    Unpickler reader = {pickle, bytes, bytes + size, .error = error};
    bool ok = follow_all(&reader);
    pickle->size = (size_t)(reader.at - bytes);
    free(reader.stack.items);
    free(reader.memo.items);
    return ok;
}

void pickle_free(Pickle *pickle)
{
    for (PickleValue *value = pickle->newest, *older = NULL; value; value = older) {
        older = value->older;
        free(value->items);
        free(value);
    }
    *pickle = (Pickle){0};
}

bool pickle_spells(PickleText text, const char *wanted)
{
    return text.size == strlen(wanted) && memcmp(text.text, wanted, text.size) == 0;
}

const PickleValue *pickle_item(const PickleValue *sequence, size_t index, PickleKind kind)
{
    if (!sequence || sequence->kind != PICKLE_SEQUENCE || index >= sequence->count) return NULL;
    return sequence->items[index]->kind == kind ? sequence->items[index] : NULL;
}
