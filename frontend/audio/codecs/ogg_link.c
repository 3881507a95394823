#include "frontend/audio/codecs/ogg_link.h"

#include <ogg/ogg.h>
#include <string.h>

#include "frontend/audio/part.h"

enum { HEADER_BYTES = 27, CHECKSUM_AT = 22, MOST = UINT8_MAX };

static OggState take_page(OggLink *link, Source *source)
{
    /* Recorders often leave the last page unmarked, and taggers append to finished files. */
    if (!source_reaches(source, link->end + 1)) return OGG_ENDED;
    if (!source_matches(source, link->end, "OggS"))
        return link->saw_last_page || signature_at(source, signature_skip_tags(source, link->end))
                   ? OGG_ENDED
                   : OGG_BROKEN;

    uint8_t header[HEADER_BYTES + MOST] = {0}, body[MOST * MOST], checksum[4];
    source_read(source, link->end, header, HEADER_BYTES);
    ogg_page page = {header, HEADER_BYTES + header[HEADER_BYTES - 1], body, 0};
    if (ogg_page_bos(&page) && link->past_first_pages) return OGG_CHAINED;
    source_read(source, link->end, header, (size_t)page.header_len);
    for (long i = HEADER_BYTES; i < page.header_len; i++) page.body_len += header[i];
    int64_t end = link->end + page.header_len + page.body_len;
    size_t size = (size_t)page.body_len;
    if (!source_reaches(source, end) || source_read(source, end - page.body_len, body, size) < size)
        return OGG_BROKEN;
    memcpy(checksum, header + CHECKSUM_AT, sizeof checksum);
    ogg_page_checksum_set(&page);
    if (memcmp(checksum, header + CHECKSUM_AT, sizeof checksum) != 0) return OGG_BROKEN;

    link->end = end;
    link->past_first_pages = !ogg_page_bos(&page);
    link->saw_last_page = ogg_page_eos(&page);
    return OGG_OPEN;
}

OggLink ogg_link_start(Source *source, int64_t offset)
{
    OggLink link = {.end = offset};
    while (!source->is_pipe && link.state == OGG_OPEN) link.state = take_page(&link, source);
    return link;
}

size_t ogg_link_read(OggLink *link, Source *source, int64_t offset, void *bytes, size_t size)
{
    while (link->state == OGG_OPEN && link->end <= offset) link->state = take_page(link, source);
    size_t left = link->end > offset ? (size_t)(link->end - offset) : 0;
    return source_read(source, offset, bytes, size < left ? size : left);
}

bool ogg_link_finish(OggLink *link, Source *source, int64_t *next, Error *error)
{
    while (link->state == OGG_OPEN) {
        source_release(source, link->end);
        link->state = take_page(link, source);
    }
    *next = link->state == OGG_CHAINED ? link->end : 0;
    if (link->state == OGG_ENDED) *next = part_after(source, link->end);
    return link->state != OGG_BROKEN ||
           FAIL(error, ASR_ERROR_FORMAT, "an Ogg page is cut short or damaged");
}

int ogg_link_count_audio(Source *source, int64_t offset)
{
    static const char *const codecs[] = {"\1vorbis", "OpusHead", "\177FLAC", "Speex   "};
    enum { MOST_STREAMS = 256 };
    OggLink link = {.end = offset};
    int count = 0;
    for (int i = 0; i < MOST_STREAMS && source_matches(source, link.end + 5, "\2"); i++) {
        int64_t segments = (int64_t)source_integer(source, link.end + HEADER_BYTES - 1, 1, false);
        int64_t body = link.end + HEADER_BYTES + segments;
        if (take_page(&link, source) != OGG_OPEN) break;
        for (size_t k = 0; k < COUNT_OF(codecs); k++)
            count += source_matches(source, body, codecs[k]);
    }
    return count;
}
