#include "frontend/audio/part.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

/* A walker returns the size of the unit of framing at `end`, or one of these. */
enum { NO_UNIT = 0, JOINED = -1 };

enum {
    CLOCK_RATE = 90000,
    LONGEST_CLOCK_STEP = 60 * CLOCK_RATE,
    ID3V1_BYTES = 128,
    HEADER_BYTES = 1 << 18, /* in which a rare format may quote the header of its source */
};

#define LARGEST_UNIT ((uint64_t)1 << 48)

static int64_t unit_of(uint64_t size, uint64_t least)
{
    return size >= least && size < LARGEST_UNIT ? (int64_t)size : NO_UNIT;
}

/* ---- Containers with a header ---- */

static int64_t walk_flac(AudioPart *part, Source *source)
{
    if (source_matches(source, part->end, "fLaC")) return 4;
    uint64_t header = source_integer(source, part->end, 4, true);
    part->lost = header >> 31; /* the last block of metadata: the frames state no sizes */
    return 4 + (int64_t)(header & 0xffffff);
}

static int64_t walk_ogg(AudioPart *part, Source *source)
{
    enum { HEADER = 27 };
    uint8_t header[HEADER + UINT8_MAX] = {0};
    if (!source_matches(source, part->end, "OggS")) return NO_UNIT;
    source_read(source, part->end, header, HEADER);
    int segments = header[HEADER - 1];
    source_read(source, part->end + HEADER, header + HEADER, (size_t)segments);
    part->past_first_pages = !(header[5] & 2);
    int64_t size = HEADER + segments;
    for (int i = 0; i < segments; i++) size += header[HEADER + i];
    return size;
}

static int64_t walk_mp4(const AudioPart *part, Source *source)
{
    for (int i = 4; i < 8; i++) {
        if (!isprint((int)source_integer(source, part->end + i, 1, true))) return NO_UNIT;
    }
    uint64_t size = source_integer(source, part->end, 4, true);
    return unit_of(size == 1 ? source_integer(source, part->end + 8, 8, true) : size, 8);
}

/* The length of the EBML number that starts there; 9 if none does. */
static int ebml_length(Source *source, int64_t at)
{
    unsigned first = (unsigned)source_integer(source, at, 1, true);
    return first ? __builtin_clz(first) - 23 : 9;
}

static int64_t walk_matroska(const AudioPart *part, Source *source)
{
    int name = ebml_length(source, part->end);
    int length = name <= 4 ? ebml_length(source, part->end + name) : 9;
    if (length > 8) return NO_UNIT;
    uint64_t unknown = ((uint64_t)1 << 7 * length) - 1;
    uint64_t size = source_integer(source, part->end + name, (size_t)length, true) & unknown;
    /* An element of unknown size is entered. */
    return unit_of((uint64_t)(name + length) + (size == unknown ? 0 : size), 2);
}

/* WAV, AVI and AIFF. */
static int64_t walk_riff(const AudioPart *part, Source *source)
{
    bool big =
        source_matches(source, part->end, "FORM") || source_matches(source, part->end, "RIFX");
    if (!big && !source_matches(source, part->end, "RIFF")) return NO_UNIT;
    uint64_t size = source_integer(source, part->end + 4, 4, big);
    return size && size < INT32_MAX - (1 << 25) ? 8 + (int64_t)size : NO_UNIT;
}

static int64_t walk_asf(const AudioPart *part, Source *source)
{
    enum { DATA_HEADER = 50 };
    uint64_t name = source_integer(source, part->end, 4, true);
    uint64_t size = source_integer(source, part->end + 16, 8, false);
    bool is_index = name == 0x90080033 || name == 0xd329e2d6;
    if (name != 0x3026b275 && name != 0x3626b275 && !is_index) return NO_UNIT;
    return unit_of(size, is_index ? 24 : DATA_HEADER + 1);
}

static int64_t walk_flv(const AudioPart *part, Source *source)
{
    enum { HEADER = 9, TAG_HEADER = 11, TRAILER = 4, AUDIO = 8, VIDEO = 9, SCRIPT = 18 };
    if (source_matches(source, part->end, "FLV")) return HEADER + TRAILER;
    uint64_t header = source_integer(source, part->end, 4, true), type = header >> 24;
    if (type != AUDIO && type != VIDEO && type != SCRIPT) return NO_UNIT;
    return TAG_HEADER + (int64_t)(header & 0xffffff) + TRAILER;
}

static int64_t walk_container(AudioPart *part, Source *source)
{
    switch (part->signature) {
    case SIGNATURE_FLAC:
        return walk_flac(part, source);
    case SIGNATURE_OGG:
        return walk_ogg(part, source);
    case SIGNATURE_MP4:
        return walk_mp4(part, source);
    case SIGNATURE_MATROSKA:
        return walk_matroska(part, source);
    case SIGNATURE_WAV:
    case SIGNATURE_AIFF:
    case SIGNATURE_AVI:
        return walk_riff(part, source);
    case SIGNATURE_ASF:
        return walk_asf(part, source);
    case SIGNATURE_FLV:
        return walk_flv(part, source);
    default:
        return NO_UNIT;
    }
}

/* ---- Streams of frames ---- */

/* Whether the clock has gone back. */
static bool note_clock(AudioPart *part, int64_t clock)
{
    int64_t step = part->has_clock ? clock - part->clock : 0;
    part->restarts |= step < 0 || step > LONGEST_CLOCK_STEP;
    part->has_clock = true;
    part->clock = clock;
    return step < 0;
}

static bool changes_setup(AudioPart *part, uint64_t setup)
{
    if (part->has_setup) return setup != part->setup;
    part->has_setup = true;
    part->setup = setup;
    return false;
}

/* Whether the list of programs at `at`, and the map after it, are those of another stream. One
 * that changes its own map gives it a new version. */
static bool changes_program(AudioPart *part, Source *source, int64_t at, int stride)
{
    enum { SECTION = 5, ONE_PROGRAM = 17, MAP = 2, VERSION_SHIFT = 32, VERSION_MASK = 0x3e };
    int64_t map = at + stride + SECTION;
    if ((source_integer(source, at + SECTION + 1, 2, true) & 0xfff) > ONE_PROGRAM ||
        (source_integer(source, at + stride, 4, true) & 0xff400030) != 0x47400010 ||
        source_integer(source, map - 1, 2, true) != MAP)
        return false;
    int64_t length = (int64_t)(source_integer(source, map + 1, 2, true) & 0xfff);
    if (length < 13 || SECTION + 3 + length > TS_PACKET) return false;
    /* The program's number, the version, and the checksum. */
    uint64_t setup = source_integer(source, map + 3, 3, true) << VERSION_SHIFT |
                     source_integer(source, map + length - 1, 4, true);
    if (!changes_setup(part, setup)) return false;
    uint64_t difference = (setup ^ part->setup) >> VERSION_SHIFT;
    part->setup = setup;
    return difference >> 8 || !(difference & VERSION_MASK);
}

static int64_t walk_ts(AudioPart *part, Source *source, int size)
{
    int64_t at = part->end + size - TS_PACKET;
    uint8_t header[6] = {0};
    source_read(source, at, header, sizeof header);
    int stream = (header[1] & 0x1f) << 8 | header[2];
    if (stream == 0 && changes_program(part, source, at, size)) return JOINED;
    bool has_clock = (header[3] & 0x20) && header[4] >= 7 && (header[5] & 0x10);
    if (has_clock && (!part->has_clock || stream == part->clock_stream)) {
        part->clock_stream = stream;
        note_clock(part, (int64_t)(source_integer(source, at + 6, 5, true) >> 7));
    }
    return size;
}

static int64_t walk_ps(AudioPart *part, Source *source, int size)
{
    enum { PACK = 0x1ba, SYSTEM_HEADER = 0x1bb };
    if (source_integer(source, part->end, 4, true) != PACK) return size;
    uint64_t bits = source_integer(source, part->end + 4, 5, true);
    if (bits >> 38 == 1) bits >>= 2; /* MPEG-2 has the same fields as MPEG-1, two bits sooner */
    uint64_t clock = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7fff) << 15 | (bits >> 1 & 0x7fff);
    bool restarted = part->restarts;
    if (!note_clock(part, (int64_t)clock) ||
        source_integer(source, part->end + size, 4, true) != SYSTEM_HEADER)
        return size;
    part->restarts = restarted;
    return JOINED;
}

static int64_t walk_frames(AudioPart *part, Source *source)
{
    Frame frame = signature_frame(source, part->end, part->signature);
    if (!frame.size) return NO_UNIT;
    switch (part->signature) {
    case SIGNATURE_TS:
    case SIGNATURE_M2TS:
        return walk_ts(part, source, frame.size);
    case SIGNATURE_PS:
        return walk_ps(part, source, frame.size);
    case SIGNATURE_WAVPACK: {
        /* Its blocks count their samples from the start of their file. */
        uint64_t first = source_integer(source, part->end + 16, 4, false);
        if (!source_integer(source, part->end + 20, 4, false)) return frame.size;
        bool is_first_channel = source_integer(source, part->end + 25, 1, false) & 8;
        if (part->has_setup && first == 0 && is_first_channel) return JOINED;
        part->has_setup = true;
        return frame.size;
    }
    default:
        if (!changes_setup(part, frame.setup)) return frame.size;
        return signature_at(source, part->end) == part->signature ? JOINED : NO_UNIT;
    }
}

/* ---- Parts ---- */

/* Whether a recording's own data is safe from looking like a run of frames. Samples are not, nor
 * is a container that may hold such frames. */
static bool is_unlike_frames(Signature signature)
{
    return signature == SIGNATURE_FLAC || signature == SIGNATURE_APE ||
           signature == SIGNATURE_AMR || signature == SIGNATURE_MP3 ||
           signature == SIGNATURE_ADTS || signature == SIGNATURE_AC3 ||
           signature == SIGNATURE_WAVPACK;
}

static bool is_another(const AudioPart *part, Signature found)
{
    Signature own = part->signature;
    if (!found) return false;
    if (found >= SIGNATURE_FIRST_FRAMED)
        return found != own && (!part->lost || is_unlike_frames(own));
    if (found == SIGNATURE_OGG && own == SIGNATURE_OGG) return part->past_first_pages;
    bool may_quote =
        (own == SIGNATURE_NONE || own == SIGNATURE_APE) &&
        (found == SIGNATURE_WAV || found == SIGNATURE_AIFF || found == SIGNATURE_SAMPLES);
    return !may_quote || part->end - part->start > HEADER_BYTES;
}

static int64_t walk(AudioPart *part, Source *source)
{
    bool framed = part->signature >= SIGNATURE_FIRST_FRAMED;
    int64_t at = part->end, size = framed && !part->lost ? walk_frames(part, source) : NO_UNIT;
    if (size != NO_UNIT) return size;
    Signature found = at > part->start ? signature_at(source, at) : SIGNATURE_NONE;
    if (is_another(part, found)) return JOINED;
    if (part->lost) {
        if (!framed || found != part->signature) return NO_UNIT;
        part->lost = false;
        return walk_frames(part, source);
    }
    int64_t tags = signature_skip_tags(source, at) - at;
    if (tags) return tags;
    if (source_matches(source, at, "TAG")) return ID3V1_BYTES;
    return walk_container(part, source);
}

void part_advance(AudioPart *part, Source *source)
{
    size_t available = 0;
    source_peek(source, part->end, &available);
    int64_t size = available ? walk(part, source) : NO_UNIT;
    if (!available || size == JOINED) {
        part->closed = true;
        part->next = available ? part->end : 0;
    } else if (size != NO_UNIT) {
        part->end += size;
    } else {
        part->lost = true;
        part->end++;
        if (available > 1) part->end = signature_skip(source, part->end);
    }
}

AudioPart part_start(Source *source, int64_t start)
{
    start = signature_skip_tags(source, start);
    Signature signature = signature_at(source, start);
    if (!signature && signature_frame(source, start, SIGNATURE_MP3).size) signature = SIGNATURE_MP3;
    /* A capture of a broadcast may begin within a packet. */
    for (int i = 1; !signature && i < TS_PACKET + M2TS_PREFIX; i++) {
        Signature found = signature_at(source, start + i);
        if (found == SIGNATURE_TS || found == SIGNATURE_M2TS)
            return (AudioPart){.start = start + i, .end = start + i, .signature = found};
    }
    return (AudioPart){.start = start, .end = start, .signature = signature};
}

AudioPart part_of_samples(int64_t start)
{
    return (AudioPart){
        .start = start - 1, .end = start, .signature = SIGNATURE_SAMPLES, .lost = true};
}

int64_t part_finish(AudioPart *part, Source *source)
{
    /* A manifest opens one long file for each of many rows, so the last search is remembered. */
    typedef struct {
        int64_t device, inode, size, seconds, nanoseconds, start, end, signature;
    } Search;
    static _Thread_local Search last_search;
    static _Thread_local AudioPart last_part;
    enum { WORTH_REMEMBERING = 1 << 22 };

    struct stat file;
    if (part->closed) return part->next;
    bool remembered = !source->is_pipe && source->size - part->end > WORTH_REMEMBERING &&
                      fstat(source->descriptor, &file) == 0;
    Search search = {0};
    if (remembered) {
        search =
            (Search){(int64_t)file.st_dev, (int64_t)file.st_ino, file.st_size, file.st_ctim.tv_sec,
                     file.st_ctim.tv_nsec, part->start,          part->end,    part->signature};
        if (memcmp(&search, &last_search, sizeof search) == 0) *part = last_part;
    }
    while (!part->closed) {
        source_release(source, part->end);
        part_advance(part, source);
    }
    if (remembered && !source->failure.status) {
        last_search = search;
        last_part = *part;
    }
    return part->next;
}

size_t part_read(AudioPart *part, Source *source, int64_t offset, void *bytes, size_t size)
{
    while (!part->closed && part->end - offset < (int64_t)size) part_advance(part, source);
    size_t left = part->end > offset ? (size_t)(part->end - offset) : 0;
    return source_read(source, offset, bytes, size < left ? size : left);
}

int64_t part_after(Source *source, int64_t end)
{
    /* Tags and padding are all that should be there, and AMR is the kind that has no framing and
     * looks like nothing else. */
    AudioPart part = {.start = end - 1, .end = end, .signature = SIGNATURE_AMR};
    while (!part.closed) part_advance(&part, source);
    return part.next;
}
