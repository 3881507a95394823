#include "frontend/ogg_link.h"

enum { HEADER_BYTES = 27, FLAGS_AT = 5, FIRST_PAGE = 2, LAST_PAGE = 4 };

static OggState take_page(OggLink *link, Source *source)
{
    /* Recorders often leave the last page unmarked, and taggers append to finished files. */
    if (!source_reaches(source, link->end + 1)) return OGG_ENDED;
    if (!source_matches(source, link->end, "OggS"))
        return link->saw_last_page ? OGG_ENDED : OGG_BROKEN;

    uint8_t header[HEADER_BYTES] = {0}, sizes[UINT8_MAX] = {0};
    source_read(source, link->end, header, sizeof header);
    bool first = header[FLAGS_AT] & FIRST_PAGE;
    if (first && link->past_first_pages) return OGG_CHAINED;
    uint8_t segments = header[HEADER_BYTES - 1];
    source_read(source, link->end + HEADER_BYTES, sizes, segments);
    int64_t end = link->end + HEADER_BYTES + segments;
    for (int i = 0; i < segments; i++) end += sizes[i];
    if (!source_reaches(source, end)) return OGG_BROKEN;

    link->end = end;
    link->past_first_pages = !first;
    link->saw_last_page = header[FLAGS_AT] & LAST_PAGE;
    return OGG_OPEN;
}

void ogg_link_extend(OggLink *link, Source *source, int64_t offset)
{
    while (link->state == OGG_OPEN && link->end < offset) link->state = take_page(link, source);
}
