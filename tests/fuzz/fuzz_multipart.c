/* The input is a form's body. It must read alike whole and in pieces of its first byte's size. */
#include <string.h>
#include <sys/param.h>

#include "server/upload/multipart.h"
#include "tests/fuzz/input.h"

static bool describe(void *user, const PartPiece *piece)
{
    if (piece->is_first) buffer_printf(user, "[%s]", piece->name);
    buffer_append(user, piece->bytes, piece->size);
    return true;
}

static bool parse(const char *body, size_t size, size_t step, Buffer *parts)
{
    Multipart parser = {describe, parts, .fault = &(Fault){0}};
    bool ok = multipart_begin(&parser, "multipart/form-data; boundary=e");
    for (size_t at = 0; ok && at < size; at += step)
        ok = multipart_read(&parser, body + at, MIN(step, size - at));
    ok = ok && multipart_end(&parser);
    multipart_free(&parser);
    return ok;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!size) return 0;
    Buffer whole = {0}, pieces = {0};
    const char *body = (const char *)data + 1;
    bool ok = parse(body, size - 1, size, &whole);
    if (ok != parse(body, size - 1, data[0] + 1U, &pieces) ||
        (ok && (whole.size != pieces.size ||
                memcmp(buffer_text(&whole), buffer_text(&pieces), whole.size) != 0)))
        abort();
    buffer_free(&whole);
    buffer_free(&pieces);
    return 0;
}
