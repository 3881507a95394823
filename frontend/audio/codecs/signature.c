#include "frontend/audio/codecs/signature.h"

#include <pthread.h>

enum { RUN_FRAMES = 8, RUN_BYTES = 2048, SHORTEST_RUN_FRAMES = 3, MAX_TAGS = 10000 };

typedef struct {
    Signature signature;
    const char *bytes; /* '*' stands for any */
    size_t size;
} Pattern;

#define BYTES(text) text, sizeof(text) - 1

static const Pattern PATTERNS[] = {
    {SIGNATURE_WAV, BYTES("RIFF****WAVE")},
    {SIGNATURE_WAV, BYTES("RIFX****WAVE")},
    {SIGNATURE_WAV, BYTES("RF64****WAVE")},
    {SIGNATURE_WAV, BYTES("BW64****WAVE")},
    {SIGNATURE_AIFF, BYTES("FORM****AIF")},
    {SIGNATURE_SAMPLES, BYTES(".snd\0\0******\0\0\0*\0***\0\0\0")},
    {SIGNATURE_SAMPLES, BYTES("caff\0\1\0\0desc")},
    {SIGNATURE_SAMPLES, BYTES("riff\x2e\x91\xcf\x11")},
    {SIGNATURE_SAMPLES, BYTES("NIST_1A\n")},
    {SIGNATURE_FLAC, BYTES("fLaC*\0\0\x22")},
    {SIGNATURE_OGG, BYTES("OggS\0\2")},
    {SIGNATURE_MP4, BYTES("\0\0\0*ftyp")},
    {SIGNATURE_MATROSKA, BYTES("\x1a\x45\xdf\xa3*\x42")},
    {SIGNATURE_MATROSKA, BYTES("\x1a\x45\xdf\xa3\1\0\0\0")},
    {SIGNATURE_AVI, BYTES("RIFF****AVI ")},
    {SIGNATURE_ASF, BYTES("\x30\x26\xb2\x75\x8e\x66\xcf\x11")},
    {SIGNATURE_FLV, BYTES("FLV\1*\0\0\0\x09")},
    {SIGNATURE_AMR, BYTES("#!AMR\n")},
    {SIGNATURE_AMR, BYTES("#!AMR-WB\n")},
    {SIGNATURE_APE, BYTES("MAC *\x0f**\x34\0\0\0")},
    {SIGNATURE_OTHER, BYTES("TTA1\1\0*\0")},
    {SIGNATURE_OTHER, BYTES(".RMF\0\0\0")},
    {SIGNATURE_OTHER, BYTES("Creative Voice File\x1a")},
    {SIGNATURE_OTHER, BYTES("nut/multimedia container\0")},
    {SIGNATURE_OTHER, BYTES("DSD \x1c\0\0\0")},
    {SIGNATURE_OTHER, BYTES("RIFF****QLCM")},
    {SIGNATURE_OTHER, BYTES("RIFF****XWMA")},
    {SIGNATURE_OTHER, BYTES("\xb7\xd8\x00\x20\x37\x49\xda\x11")},                   /* WTV */
    {SIGNATURE_OTHER, BYTES("\x06\x0e\x2b\x34\x02\x05\x01\x01\x0d\x01\x02\1\1\2")}, /* MXF */
    {SIGNATURE_MP3, BYTES("\xff")},
    {SIGNATURE_ADTS, BYTES("\xff\xf0")},
    {SIGNATURE_ADTS, BYTES("\xff\xf1")},
    {SIGNATURE_ADTS, BYTES("\xff\xf9")}, /* 0xf8 would be every frame of FLAC too */
    {SIGNATURE_AC3, BYTES("\x0b\x77")},
    {SIGNATURE_WAVPACK, BYTES("wvpk")},
    {SIGNATURE_TS, BYTES("G")},
    {SIGNATURE_M2TS, BYTES("****G")},
    {SIGNATURE_PS, BYTES("\0\0\1\xba")},
};

/* ---- Frames ---- */

/* Layers II and III. */
static Frame mp3_frame(Source *source, int64_t at)
{
    static const int rates[4] = {44100, 48000, 32000, 0};
    static const int kilobits[3][16] = {
        {0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320},  /* MPEG-1 layer III */
        {0, 32, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 384}, /* MPEG-1 layer II */
        {0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160},      /* MPEG-2 and 2.5 */
    };
    uint64_t header = source_integer(source, at, 4, true);
    int version = (int)(header >> 19 & 3), layer = 4 - (int)(header >> 17 & 3);
    if (header >> 21 != 0x7ff || version == 1 || (layer != 2 && layer != 3)) return (Frame){0};
    bool mpeg1 = version == 3;
    int rate = rates[header >> 10 & 3] / (mpeg1 ? 1 : version == 2 ? 2 : 4);
    int bit_rate = 1000 * kilobits[mpeg1 ? layer == 2 : 2][header >> 12 & 15];
    if (!rate || !bit_rate) return (Frame){0};
    int samples = layer == 3 && !mpeg1 ? 576 : 1152;
    return (Frame){samples / 8 * bit_rate / rate + (int)(header >> 9 & 1), header & 0x1e0c00};
}

static Frame adts_frame(Source *source, int64_t at)
{
    uint64_t header = source_integer(source, at, 6, true);
    int size = (int)(header >> 5 & 0x1fff);
    if ((header >> 32 & 0xfff6) != 0xfff0 || (header >> 26 & 15) > 12 || size < 8)
        return (Frame){0};
    return (Frame){size, header >> 26 & 0x3f};
}

static Frame ac3_frame(Source *source, int64_t at)
{
    static const int rates[] = {48000, 44100, 32000};
    static const int kilobits[] = {32,  40,  48,  56,  64,  80,  96,  112, 128, 160,
                                   192, 224, 256, 320, 384, 448, 512, 576, 640};
    uint64_t header = source_integer(source, at, 6, true);
    size_t rate = header >> 14 & 3, code = header >> 8 & 63, version = header >> 3 & 31;
    if (header >> 32 != 0x0b77 || version > 16) return (Frame){0};
    if (version > 10) return (Frame){2 * (int)(header >> 16 & 0x7ff) + 2, rate}; /* E-AC-3 */
    if (rate >= COUNT_OF(rates) || code / 2 >= COUNT_OF(kilobits)) return (Frame){0};
    int words = 96000 * kilobits[code / 2] / rates[rate] + (rate == 1 && code % 2);
    return (Frame){2 * words, rate};
}

static Frame wavpack_frame(Source *source, int64_t at)
{
    uint64_t size =
        source_matches(source, at, "wvpk") ? source_integer(source, at + 4, 4, false) : 0;
    return (Frame){.size = size >= 24 && size < 1 << 24 ? (int)size + 8 : 0};
}

static Frame ts_frame(Source *source, int64_t at, int prefix)
{
    uint64_t header = source_integer(source, at + prefix, 4, true);
    return (Frame){.size = header >> 24 == 'G' && (header & 0x30) ? prefix + TS_PACKET : 0};
}

/* A pack's header, the end code, or a packet. */
static Frame ps_frame(Source *source, int64_t at)
{
    uint64_t code = source_integer(source, at, 4, true);
    if (code < 0x1b9 || code > 0x1ff) return (Frame){0};
    if (code == 0x1b9) return (Frame){.size = 4};
    if (code > 0x1ba) return (Frame){.size = 6 + (int)source_integer(source, at + 4, 2, true)};
    bool mpeg2 = source_integer(source, at + 4, 1, true) >> 6 == 1;
    return (Frame){.size = mpeg2 ? 14 + (int)(source_integer(source, at + 13, 1, true) & 7) : 12};
}

Frame signature_frame(Source *source, int64_t at, Signature framed)
{
    switch (framed) {
    case SIGNATURE_MP3:
        return mp3_frame(source, at);
    case SIGNATURE_ADTS:
        return adts_frame(source, at);
    case SIGNATURE_AC3:
        return ac3_frame(source, at);
    case SIGNATURE_WAVPACK:
        return wavpack_frame(source, at);
    case SIGNATURE_TS:
        return ts_frame(source, at, 0);
    case SIGNATURE_M2TS:
        return ts_frame(source, at, M2TS_PREFIX);
    case SIGNATURE_PS:
        return ps_frame(source, at);
    default:
        return (Frame){0};
    }
}

static bool starts_run(Source *source, int64_t start, Signature framed)
{
    Frame first = signature_frame(source, start, framed);
    /* Their marks are long enough for less to do. */
    if (framed == SIGNATURE_WAVPACK) return first.size && source_matches(source, start + 9, "\4");
    int frames = framed == SIGNATURE_PS ? 2 : RUN_FRAMES;
    int64_t at = start, bytes = framed == SIGNATURE_PS ? 0 : RUN_BYTES;
    for (int seen = 0; seen < frames || at - start < bytes; seen++) {
        if (!source_reaches(source, at + 1))
            return seen >= SHORTEST_RUN_FRAMES && source_reaches(source, at);
        Frame frame = signature_frame(source, at, framed);
        if (!frame.size || frame.setup != first.setup) return false;
        at += frame.size;
    }
    return true;
}

/* ---- Searching ---- */

/* A byte at a time, so that a pipe is not waited for once the answer is known. */
static bool matches(Source *source, int64_t at, const Pattern *pattern)
{
    for (size_t i = 0; i < pattern->size; i++) {
        char byte = 0;
        if (pattern->bytes[i] != '*' &&
            (!source_read(source, at + (int64_t)i, &byte, 1) || byte != pattern->bytes[i]))
            return false;
    }
    return pattern->signature < SIGNATURE_FIRST_FRAMED ||
           starts_run(source, at, pattern->signature);
}

/* For each of a few places and each byte there, a bit for every pattern that allows it. The places
 * rule out every pattern in a run of zeros, which is then skipped quickly. */
static const size_t PLACES[] = {0, 1, 2, 4};
static uint64_t allowing[COUNT_OF(PLACES)][256];
static pthread_once_t allowing_once = PTHREAD_ONCE_INIT;
_Static_assert(COUNT_OF(PATTERNS) <= 64, "a bit for each");

static void fill_allowing(void)
{
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        for (size_t k = 0; k < COUNT_OF(PLACES); k++) {
            int wanted = PLACES[k] < PATTERNS[i].size ? (uint8_t)PATTERNS[i].bytes[PLACES[k]] : '*';
            for (int byte = 0; byte < 256; byte++)
                allowing[k][byte] |= (uint64_t)(wanted == '*' || wanted == byte) << i;
        }
    }
}

static uint64_t candidates(const uint8_t *bytes, size_t size)
{
    uint64_t set = allowing[0][bytes[0]];
    for (size_t k = 1; k < COUNT_OF(PLACES); k++) {
        if (PLACES[k] < size) set &= allowing[k][bytes[PLACES[k]]];
    }
    return set;
}

Signature signature_at(Source *source, int64_t at)
{
    pthread_once(&allowing_once, fill_allowing);
    size_t size = 0;
    const uint8_t *bytes = source_peek(source, at, &size);
    for (uint64_t set = size ? candidates(bytes, size) : 0; set; set &= set - 1) {
        const Pattern *pattern = &PATTERNS[__builtin_ctzll(set)];
        if (matches(source, at, pattern)) return pattern->signature;
    }
    return SIGNATURE_NONE;
}

int64_t signature_skip(Source *source, int64_t at)
{
    pthread_once(&allowing_once, fill_allowing);
    size_t size = 0, i = 0;
    const uint8_t *bytes = source_peek(source, at, &size);
    while (i < size && !candidates(bytes + i, size - i)) i++;
    return at + (int64_t)i;
}

int64_t signature_skip_tags(Source *source, int64_t at)
{
    for (int i = 0; i < MAX_TAGS && source_matches(source, at, "ID3"); i++) {
        uint8_t header[10] = {0};
        source_read(source, at, header, sizeof header);
        if (header[3] > 4) break; /* the version */
        int64_t size = 0, footer = header[5] & 0x10 ? 10 : 0;
        for (int k = 6; k < 10; k++) size = size << 7 | (header[k] & 0x7f);
        at += (int64_t)sizeof header + size + footer;
    }
    return at;
}

/* Each frame begins with the same four bits. So does every byte of A-law's silence. */
bool signature_is_gsm(Source *source)
{
    enum { FRAME = 33, FEWEST = 5, ENOUGH = 64, MARK = 0xd };
    int64_t frames = 0, marked = 0;
    for (; frames < ENOUGH && source_reaches(source, (frames + 1) * FRAME); frames++) {
        if (source_integer(source, frames * FRAME, 1, false) >> 4 != MARK) return false;
    }
    if (frames < FEWEST) return false;
    for (int i = 0; i < FRAME; i++) marked += source_integer(source, i, 1, false) >> 4 == MARK;
    return marked < FRAME;
}
