#include "frontend/audio/sniff.h"

#include <ctype.h>

#include "frontend/audio/codecs/signature.h"

enum { TEXT_BYTES = 512, LONGEST_FRAME = 2881 };

static bool matches_any(Source *source, int64_t at, const char *const *texts)
{
    while (*texts && !source_matches(source, at, *texts)) texts++;
    return *texts != NULL;
}

static bool is_text(Source *source)
{
    uint8_t bytes[TEXT_BYTES];
    size_t size = source_read(source, 0, bytes, sizeof bytes);
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < ' ' && !isspace(bytes[i])) return false;
    }
    return true;
}

static bool holds_recording(Source *source)
{
    /* Photos use the boxes of MP4 too. */
    static const char *const pictures[] = {"hei",  "hev",  "mif1", "mif2", "msf1",
                                           "avif", "avis", "crx ", NULL};
    static const char *const quicktime[] = {"moov", "mdat", "wide", NULL};
    /* Marks that are too short to search for. */
    static const char *const rare[] = {"\2dss", "\3dss", ".ra\xfd",          "ajkg", "tBaK",
                                       "MPCK",  "MAC ",  "\x7f\xfe\x80\x01", NULL};
    int64_t start = signature_skip_tags(source, 0);
    Signature signature = signature_at(source, start);
    if (signature == SIGNATURE_MP4) return !matches_any(source, start + 8, pictures);
    if (signature && signature < SIGNATURE_FIRST_FRAMED) return true;
    if (is_text(source)) return false;
    if (start || matches_any(source, 0, rare) || matches_any(source, 4, quicktime) ||
        signature_is_gsm(source))
        return true;
    /* A piece of a broadcast starts within a frame. */
    for (int64_t at = 0; at < LONGEST_FRAME && source_reaches(source, at + 1);
         at = signature_skip(source, at + 1)) {
        Signature found = signature_at(source, at);
        if (at ? found == SIGNATURE_MP3 || found == SIGNATURE_ADTS || found == SIGNATURE_TS
               : found != SIGNATURE_NONE)
            return true;
    }
    return false;
}

bool sniff_recording(const char *path)
{
    Source source;
    Error ignored;
    bool found =
        source_open(&source, path, &ignored) && !source.is_pipe && holds_recording(&source);
    source_close(&source);
    return found;
}
