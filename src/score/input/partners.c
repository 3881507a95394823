#include "score/input/partners.h"

#include <stdlib.h>
#include <string.h>

#include "data/folders/paths.h"
#include "text/interner.h"

#define AMBIGUOUS (NO_PARTNER - 1)

/* From the names of one way of matching to the references that have them. */
typedef struct {
    Interner names;
    Buffer owners; /* of size_t */
    Buffer name;   /* scratch */
    NameMatching how;
} NameIndex;

/* The best claim on a reference so far. */
typedef struct {
    size_t hypothesis, length;
    bool is_settled; /* by a stricter way of matching */
} PartnerClaim;

static void spell_name(NameIndex *index, const char *name)
{
    bool has_extension = index->how == NAMES_BY_PATH && path_names_recording(name);
    buffer_truncate(&index->name, 0);
    buffer_append(&index->name, name, has_extension ? path_stem_length(name) : strlen(name));
    for (size_t i = 0; index->how != NAMES_EXACT && i < index->name.size; i++) {
        char *at = &index->name.data[i];
        if (*at == ' ' || (*at == '/' && index->how == NAMES_FLATTENED)) *at = '_';
    }
}

/* The name without its first folder, or NULL. */
static const char *shorten(const NameIndex *index, const char *name)
{
    const char *slash = index->how == NAMES_BY_PATH ? strchr(name, '/') : NULL;
    return slash ? slash + 1 : NULL;
}

static bool add_name(NameIndex *index, const char *whole, size_t owner, Error *error)
{
    if (!whole) return true;
    spell_name(index, whole);
    for (const char *name = buffer_text(&index->name); name; name = shorten(index, name)) {
        int32_t count = index->names.count;
        int32_t number = interner_add(&index->names, name, strlen(name), error);
        if (number == count) buffer_append(&index->owners, &owner, sizeof owner);
        if (number < 0 || !buffer_check(&index->owners, error)) return false;
        size_t *known = (size_t *)index->owners.data + number;
        if (*known != owner) *known = AMBIGUOUS;
    }
    return buffer_check(&index->name, error);
}

/* By its longest end that is known. Returns whether that names one reference. */
static bool claim(NameIndex *index, const char *whole, size_t hypothesis, PartnerClaim *claims)
{
    if (!whole) return false;
    spell_name(index, whole);
    for (const char *name = buffer_text(&index->name); name; name = shorten(index, name)) {
        int32_t number = interner_find(&index->names, name, strlen(name));
        if (number < 0) continue;
        size_t owner = ((const size_t *)index->owners.data)[number], length = strlen(name) + 1;
        if (owner == AMBIGUOUS) return false;
        PartnerClaim *best = &claims[owner];
        if (!best->is_settled && length >= best->length)
            *best = (PartnerClaim){length > best->length ? hypothesis : AMBIGUOUS, length, false};
        return true;
    }
    return false;
}

static bool match_names(const Documents *references, const Documents *hypotheses, NameMatching how,
                        PartnerClaim *claims, size_t *partners, Error *error)
{
    NameIndex index = {.how = how};
    bool ok = true, by_path = how == NAMES_BY_PATH;
    for (size_t i = 0; ok && i < references->count; i++) {
        const Document *reference = &references->items[i];
        ok = add_name(&index, reference->id, i, error) &&
             (!by_path || add_name(&index, reference->audio, i, error));
    }
    for (size_t i = 0; ok && i < hypotheses->count; i++) {
        const Document *hypothesis = &hypotheses->items[i];
        if (partners[i] == NO_PARTNER && !claim(&index, hypothesis->id, i, claims) && by_path)
            claim(&index, hypothesis->audio, i, claims);
    }
    for (size_t i = 0; ok && i < references->count; i++) {
        if (!claims[i].length) continue;
        claims[i].is_settled = true;
        if (claims[i].hypothesis != AMBIGUOUS) partners[claims[i].hypothesis] = i;
    }
    ok = ok && buffer_check(&index.name, error);
    interner_free(&index.names);
    buffer_free(&index.owners);
    buffer_free(&index.name);
    return ok;
}

size_t *partners_find(const Documents *references, const Documents *hypotheses, NameMatching how,
                      Error *error)
{
    PartnerClaim *claims = allocate(references->count, sizeof *claims, error);
    size_t *partners = claims ? allocate(hypotheses->count, sizeof *partners, error) : NULL;
    bool ok = partners != NULL;
    for (size_t i = 0; ok && i < hypotheses->count; i++) partners[i] = NO_PARTNER;
    for (NameMatching way = NAMES_EXACT; ok && way <= how; way++)
        ok = match_names(references, hypotheses, way, claims, partners, error);
    free(claims);
    if (ok) return partners;
    free(partners);
    return NULL;
}
