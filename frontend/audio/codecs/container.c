#include "frontend/audio/codecs/container.h"

#include <ctype.h>
#include <sndfile.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "frontend/audio/codecs/mpeg.h"
#include "frontend/audio/codecs/ogg_link.h"
#include "frontend/audio/part.h"

enum {
    WAV_INTEGER = 1,
    WAV_FLOAT = 3,
    WAV_ALAW = 6,
    WAV_ULAW = 7,
    WAV_MP2 = 0x50,
    WAV_MP3 = 0x55,
    WAV_EXTENSIBLE = 0xfffe,
};
enum { CHUNK_HEADER = 8, MAX_CHUNKS = 10000, USUAL_METADATA_BYTES = 1 << 24 };

#define IMPOSSIBLE_SIZE ((uint64_t)1 << 48)

typedef struct {
    int64_t start, size; /* of the body */
} Chunk;

/* A program that writes to a pipe cannot go back to fill in a size, and puts one near 2^31 or
 * 2^32. Each has its own. */
static bool is_placeholder(int64_t size)
{
    const int64_t half = (int64_t)1 << 31, margin = 1 << 25;
    return (size >= half - margin && size <= half + 64) || (size >= 2 * half - margin);
}

/* Searches the chunks of a WAV or AIFF file, but not past the audio of a WAV file. */
static bool find_chunk(Source *source, const Container *container, const char *name, Chunk *chunk)
{
    int64_t at = container->start + 12;
    for (int i = 0; i < MAX_CHUNKS && source_reaches(source, at + CHUNK_HEADER); i++) {
        chunk->start = at + CHUNK_HEADER;
        chunk->size = (int64_t)source_integer(source, at + 4, 4, container->big_endian);
        if (source_matches(source, at, name)) return true;
        if (source_matches(source, at, "data")) return false;
        at = chunk->start + chunk->size;
        /* Some writers leave out the byte that pads an odd size. */
        if (chunk->size % 2 && !isalpha((int)source_integer(source, at, 1, false))) at++;
    }
    return false;
}

static bool starts_wav(Source *source, int64_t at)
{
    return (source_matches(source, at, "RIFF") || source_matches(source, at, "RIFX") ||
            source_matches(source, at, "RF64") || source_matches(source, at, "BW64")) &&
           source_matches(source, at + 8, "WAVE");
}

static bool starts_aiff(Source *source, int64_t at)
{
    return source_matches(source, at, "FORM") && source_matches(source, at + 8, "AIF");
}

static bool starts_metadata(Source *source, const Container *container, int64_t at)
{
    if (source_matches(source, at, "ID3") || source_matches(source, at, "TAG") ||
        source_matches(source, at, "APETAGEX") || source_matches(source, at, "(c) "))
        return true;
    for (int i = 0; i < 4; i++) {
        int byte = (int)source_integer(source, at + i, 1, false);
        if (!isalnum(byte) && byte != ' ' && byte != '_') return false;
    }
    int64_t size = (int64_t)source_integer(source, at + 4, 4, container->big_endian);
    return size < USUAL_METADATA_BYTES ||
           llabs(at + CHUNK_HEADER + size - container->outer_end) <= 1;
}

void container_settle_end(Source *source, Container *container)
{
    if (!container->end_in_doubt) return;
    container->end_in_doubt = false;
    int64_t end = container->end, size = end - container->size_field - 4;
    for (int64_t at = end; at <= end + size % 2; at++) {
        if (!signature_at(source, at) && !starts_metadata(source, container, at)) continue;
        /* Metadata may quote a header. */
        bool has_more = container->outer_end > at && !signature_at(source, at) &&
                        container->outer_end - at < USUAL_METADATA_BYTES;
        container->next = part_after(source, has_more ? container->outer_end : at);
        return;
    }
    /* A recorder that dies leaves the size that it last wrote. A few stray bytes are not that. */
    if (source_reaches(source, end + (size ? 1024 : 1))) container->end = 0;
}

/* Takes the end of the audio's chunk, until what follows it has been seen. */
static void presume_end(Source *source, Container *container, Chunk audio)
{
    int64_t whole = (int64_t)source_integer(source, container->start + 4, 4, container->big_endian);
    container->outer_end = container->start + CHUNK_HEADER + whole;
    container->size_field = audio.start - 4;
    container->end = audio.start + audio.size;
    container->end_in_doubt = true;
}

static void find_wav_end(Source *source, Container *container, Chunk data)
{
    Chunk sizes;
    if (data.size == UINT32_MAX && find_chunk(source, container, "ds64", &sizes)) {
        uint64_t size = source_integer(source, sizes.start + 8, 8, false);
        if (size >= IMPOSSIBLE_SIZE) return;
        data.size = (int64_t)size;
    } else if (is_placeholder(data.size)) {
        return;
    }
    presume_end(source, container, data);
    if (!source->is_pipe || data.size == 0) container_settle_end(source, container);
}

/* The standard puts 24 bits at the top of 32 and zeroes the low byte; ALSA puts them at the bottom.
 * The first samples tell which, unless they are silent. */
static bool has_low_24_bits(Source *source, const Container *container, bool if_silent)
{
    bool low = if_silent;
    for (int i = 0; i < 1024; i++) {
        int64_t at = container->start + 4 * i;
        if (container->end && at >= container->end) break;
        uint64_t sample = source_integer(source, at, 4, container->big_endian);
        if (sample >> 24 != 0 && sample >> 23 != 0x1ff) return false;
        low = low || (sample & 0xff);
    }
    return low;
}

static int wav_encoding(int tag, int bytes)
{
    static const int integers[] = {SF_FORMAT_PCM_U8, SF_FORMAT_PCM_16, SF_FORMAT_PCM_24,
                                   SF_FORMAT_PCM_32};
    if (tag == WAV_INTEGER && bytes >= 1 && bytes <= 4) return integers[bytes - 1];
    if (tag == WAV_FLOAT && bytes == 4) return SF_FORMAT_FLOAT;
    if (tag == WAV_FLOAT && bytes == 8) return SF_FORMAT_DOUBLE;
    if (tag == WAV_ALAW) return SF_FORMAT_ALAW;
    return tag == WAV_ULAW ? SF_FORMAT_ULAW : 0;
}

static bool identify_wav(Source *source, Container *container, Error *error)
{
    bool big = container->big_endian = source_matches(source, container->start, "RIFX");
    Chunk format, data;
    if (!find_chunk(source, container, "fmt ", &format) || format.size < 14 ||
        !find_chunk(source, container, "data", &data))
        return FAIL(error, ASR_ERROR_FORMAT, "the WAV header is cut short or damaged");
    find_wav_end(source, container, data);

    int tag = (int)source_integer(source, format.start, 2, big);
    int frame_bytes = (int)source_integer(source, format.start + 12, 2, big);
    int bits = format.size < 16 ? 8 : (int)source_integer(source, format.start + 14, 2, big);
    int valid_bits = bits;
    if (tag == WAV_EXTENSIBLE && format.size >= 40) {
        valid_bits = (int)source_integer(source, format.start + 18, 2, big);
        container->has_channel_mask = true;
        container->channel_mask = (uint32_t)source_integer(source, format.start + 20, 4, big);
        tag = (int)(source_integer(source, format.start + 24, 4, big) & 0xffff);
    }
    if (tag == WAV_MP2 || tag == WAV_MP3) {
        *container = (Container){CONTAINER_MPEG, data.start, .end = container->end};
        return true;
    }
    container->kind = CONTAINER_SNDFILE;
    if (tag != WAV_INTEGER && tag != WAV_FLOAT && tag != WAV_ALAW && tag != WAV_ULAW) return true;

    container->kind = CONTAINER_SAMPLES;
    container->start = data.start;
    container->channels = (int)source_integer(source, format.start + 2, 2, big);
    container->rate = (int)(source_integer(source, format.start + 4, 4, big) & INT32_MAX);
    container->sample_bytes = tag == WAV_ALAW || tag == WAV_ULAW ? 1 : (bits + 7) / 8;
    if (tag == WAV_INTEGER && valid_bits == 24 && frame_bytes == 4 * container->channels) {
        container->sample_bytes = 4;
        container->low_24_bits = has_low_24_bits(source, container, bits == 24);
    }
    container->encoding = wav_encoding(tag, container->sample_bytes);
    return container->encoding ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%d-bit %s samples are not supported; save it with 16, 24 or 32 bits", bits,
                tag == WAV_FLOAT ? "floating-point" : "integer");
}

/* A comment gives it where the channels are not in FLAC's usual order. */
static void find_flac_mask(Source *source, Container *container)
{
    enum { COMMENTS = 4, LAST = 0x80, MOST_BLOCKS = 64, MOST_COMMENTS = 1024 };
    static const char key[] = "WAVEFORMATEXTENSIBLE_CHANNEL_MASK=";
    int64_t at = container->start + 4, end = at;
    int channels = (int)(source_integer(source, at + 16, 1, true) >> 1 & 7) + 1, type = 0;
    if (channels <= 2) return;
    for (int i = 0; (type & ~LAST) != COMMENTS; i++) {
        if (type & LAST || i == MOST_BLOCKS) return;
        type = (int)source_integer(source, end, 1, true);
        at = end + 4;
        end = at + (int64_t)source_integer(source, end + 1, 3, true);
    }
    at += 8 + (int64_t)source_integer(source, at, 4, false); /* the vendor, and the count */
    for (int i = 0; i < MOST_COMMENTS && at + 4 < end; i++) {
        char text[sizeof key + 16] = "";
        size_t size = source_integer(source, at, 4, false);
        source_read(source, at + 4, text, size < sizeof text ? size : 0);
        at += 4 + (int64_t)size;
        if (strncasecmp(text, key, strlen(key)) != 0) continue;
        container->has_channel_mask = true;
        container->channel_mask = (uint32_t)strtoul(text + strlen(key), NULL, 16);
    }
}

static int64_t sphere_field(const char *header, const char *name, int64_t otherwise)
{
    const char *field = strstr(header, name);
    return field ? (int64_t)(strtoull(field + strlen(name), NULL, 10) & UINT32_MAX) : otherwise;
}

static int64_t sphere_size(Source *source, int64_t start)
{
    char header[1024 + 1] = {0};
    source_read(source, start, header, sizeof header - 1);
    int64_t frame_bytes = (sphere_field(header, "sample_n_bytes -i", 1) & 0xff) *
                          (sphere_field(header, "channel_count -i", 1) & 0xff);
    return sphere_field(header, "NIST_1A", 0) +
           sphere_field(header, "sample_count -i", 0) * frame_bytes;
}

static int64_t caf_size(Source *source, int64_t start)
{
    int64_t at = start + 8;
    for (int i = 0; i < MAX_CHUNKS && source_reaches(source, at + 12); i++) {
        uint64_t size = source_integer(source, at + 4, 8, true);
        if (size >= IMPOSSIBLE_SIZE) break;
        bool is_audio = source_matches(source, at, "data");
        at += 12 + (int64_t)size;
        if (is_audio) return at - start;
    }
    return 0;
}

/* AIFF, AU, Wave64, SPHERE and CAF. */
static void identify_sndfile(Source *source, Container *container)
{
    int64_t start = container->start, size = 0;
    if (starts_aiff(source, start)) {
        Chunk sound;
        container->big_endian = true;
        if (find_chunk(source, container, "SSND", &sound) && !is_placeholder(sound.size)) {
            presume_end(source, container, sound);
            size = container->end - start;
        }
    } else if (source_matches(source, start, ".snd")) {
        size = (int64_t)source_integer(source, start + 8, 4, true);
        size =
            is_placeholder(size) ? 0 : size + (int64_t)source_integer(source, start + 4, 4, true);
    } else if (source_matches(source, start, "riff")) {
        uint64_t whole = source_integer(source, start + 16, 8, false);
        size = whole < IMPOSSIBLE_SIZE ? (int64_t)whole : 0;
    } else if (source_matches(source, start, "NIST_1A")) {
        size = sphere_size(source, start);
    } else if (source_matches(source, start, "caff")) {
        size = caf_size(source, start);
    } else {
        return;
    }
    container->kind = CONTAINER_SNDFILE;
    container->end = size ? start + size : 0;
}

static bool starts_mp4(Source *source, int64_t at)
{
    static const char *const boxes[] = {"ftyp", "moov", "mdat", "wide", "free", "skip"};
    for (size_t i = 0; i < COUNT_OF(boxes); i++) {
        if (source_matches(source, at + 4, boxes[i])) return true;
    }
    return false;
}

static void identify_frames(Source *source, Container *container)
{
    Signature signature = signature_at(source, container->start);
    if (signature && signature != SIGNATURE_MP3) return;
    if (mpeg_find_start(source, &container->start)) {
        container->kind = CONTAINER_MPEG;
    } else if (container->start == 0 && signature_is_gsm(source)) {
        *container = (Container){CONTAINER_SNDFILE, .rate = 8000, .channels = 1,
                                 .encoding = SF_FORMAT_GSM610};
    }
}

bool container_identify(Source *source, int64_t offset, Container *container, Error *error)
{
    int64_t start = signature_skip_tags(source, offset);
    *container = (Container){.start = start};
    bool ok = true;
    if (!source_reaches(source, start + 1)) {
        ok = FAIL(error, ASR_ERROR_FORMAT,
                  start ? "there is an ID3 tag but no audio after it" : "empty (0 bytes)");
    } else if (starts_wav(source, start)) {
        ok = identify_wav(source, container, error);
    } else if (source_matches(source, start, "fLaC")) {
        container->kind = CONTAINER_FLAC;
        find_flac_mask(source, container);
    } else if (source_matches(source, start, "OggS")) {
        bool is_opus = source_matches(source, start + 28, "OpusHead");
        if (ogg_link_count_audio(source, start) <= 1)
            container->kind = is_opus ? CONTAINER_OPUS : CONTAINER_OGG;
    } else if (starts_mp4(source, start)) {
        container->kind = CONTAINER_MP4;
    } else {
        identify_sndfile(source, container);
        if (container->kind == CONTAINER_UNKNOWN) identify_frames(source, container);
    }
    return source_check(source, error) && ok;
}

bool container_is_cut(Source *file, int64_t start)
{
    if (source_matches(file, start, "OggS")) return ogg_link_start(file, start).state == OGG_BROKEN;
    Container container = {.start = start};
    identify_sndfile(file, &container);
    if (container.end > file->size) return true;
    int64_t size = (int64_t)source_integer(file, start + 4, 4, false);
    return source_matches(file, start, "RIFF") && !is_placeholder(size) &&
           start + size > file->size;
}

bool container_has_hole(Source *file, int64_t start, int64_t end)
{
    for (int64_t at = start; at + 8 <= end;) {
        uint8_t name[4] = {0};
        source_read(file, at, name, sizeof name);
        for (size_t i = 0; i < sizeof name; i++) {
            if (name[i] < ' ' || name[i] > '~') return true;
        }
        bool is_list = !memcmp(name, "RIFF", sizeof name) || !memcmp(name, "LIST", sizeof name);
        int64_t size = is_list ? 4 : (int64_t)source_integer(file, at + 4, 4, false);
        at += 8 + size + size % 2;
    }
    return false;
}
