#include "frontend/audio/codecs/sound_file.h"

#include <pthread.h>
#include <sndfile.h>
#include <stdlib.h>

#include "frontend/audio/codecs/ogg_link.h"
#include "frontend/audio/part.h"

#define ENDLESS ((int64_t)1 << 60)

/* How far the FLAC and Ogg readers go beyond and behind what they have decoded. */
enum { LOOK_AHEAD = 1 << 13, LOOK_BEHIND = 1 << 16 };

typedef struct {
    AudioDecoder decoder;
    Source *source;
    Container container;
    OggLink link;
    AudioPart part; /* where nothing states the end in bytes */
    bool has_part;
    SNDFILE *file;    /* NULL while it is being opened */
    int64_t position; /* in the source */
    int64_t frame;    /* the next to be read */
    int64_t frames;   /* as libsndfile has it; 0 if unknown */
} SoundFile;

/* libsndfile keeps the reason for a failed open in a global. */
static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;

/* ---- The bytes that libsndfile sees ---- */

static sf_count_t view_length(void *user)
{
    SoundFile *sound = user;
    bool is_pipe = sound->source->is_pipe;
    /* Given any length, the Ogg reader searches back from there for the last page. */
    if (sound->container.kind == CONTAINER_OGG)
        return is_pipe ? 0 : sound->link.end - sound->container.start;
    if (is_pipe) return ENDLESS;
    int64_t next = sound->container.next;
    return (next ? next : sound->source->size) - sound->container.start;
}

static sf_count_t view_tell(void *user)
{
    SoundFile *sound = user;
    /* The FLAC reader notices a partial frame only if it finds itself at the stated length. */
    if (sound->file && sound->container.kind == CONTAINER_FLAC && sound->source->is_pipe &&
        !part_read(&sound->part, sound->source, sound->position, &(char){0}, 1))
        return ENDLESS;
    return sound->position - sound->container.start;
}

static sf_count_t view_seek(sf_count_t offset, int whence, void *user)
{
    SoundFile *sound = user;
    int64_t from = whence == SEEK_SET   ? 0
                   : whence == SEEK_CUR ? view_tell(user)
                                        : view_length(user);
    if (offset < -from || offset > ENDLESS - from) return -1;
    offset += from;
    /* A place that was reckoned back from the end of a pipe. */
    bool from_end = (sound->source->ended || sound->part.next) && offset > ENDLESS / 2;
    int64_t end = sound->part.next ? sound->part.next : sound->source->size;
    sound->position = offset + (from_end ? end - ENDLESS : sound->container.start);
    return offset;
}

/* Shows the false data size of an AIFF or compressed WAV file as the largest, which means "to the
 * end". */
static void mend_size_field(const SoundFile *sound, uint8_t *bytes, int64_t size)
{
    if (!sound->container.size_field || sound->container.end) return;
    for (int i = 0; i < 4; i++) {
        int64_t at = sound->container.size_field + i - sound->position;
        if (at >= 0 && at < size) bytes[at] = 0xff;
    }
}

static size_t read_own(SoundFile *sound, void *bytes, size_t size)
{
    if (sound->container.kind == CONTAINER_OGG)
        return ogg_link_read(&sound->link, sound->source, sound->position, bytes, size);
    if (sound->has_part)
        return part_read(&sound->part, sound->source, sound->position, bytes, size);
    return source_read(sound->source, sound->position, bytes, size);
}

static sf_count_t view_read(void *bytes, sf_count_t size, void *user)
{
    SoundFile *sound = user;
    /* A slow pipe must not keep other threads from opening their files. */
    if (!sound->file) pthread_mutex_unlock(&open_lock);
    size = (int64_t)read_own(sound, bytes, size > 0 ? (size_t)size : 0);
    mend_size_field(sound, bytes, size);
    sound->position += size;
    if (sound->file) source_release(sound->source, sound->position - LOOK_BEHIND);
    if (!sound->file) pthread_mutex_lock(&open_lock);
    return size;
}

static ChannelRole role_in_map(int position)
{
    switch (position) {
    case SF_CHANNEL_MAP_CENTER:
    case SF_CHANNEL_MAP_FRONT_CENTER:
        return ROLE_CENTRE;
    case SF_CHANNEL_MAP_LFE:
        return ROLE_LFE;
    case SF_CHANNEL_MAP_REAR_CENTER:
    case SF_CHANNEL_MAP_REAR_LEFT:
    case SF_CHANNEL_MAP_REAR_RIGHT:
    case SF_CHANNEL_MAP_SIDE_LEFT:
    case SF_CHANNEL_MAP_SIDE_RIGHT:
        return ROLE_SURROUND;
    default:
        return ROLE_FRONT;
    }
}

static ChannelLayout find_layout(const SoundFile *sound, const SF_INFO *info)
{
    ChannelLayout layout = {0};
    int channels = info->channels, map[AUDIO_MAX_CHANNELS];
    if (channels > AUDIO_MAX_CHANNELS) return layout;
    if (sound->container.has_channel_mask)
        return layout_of_mask(sound->container.channel_mask, channels);
    if (sound->container.kind == CONTAINER_FLAC) return layout_of_flac(channels);
    if ((info->format & SF_FORMAT_SUBMASK) == SF_FORMAT_VORBIS) return layout_of_vorbis(channels);
    if (!sf_command(sound->file, SFC_GET_CHANNEL_MAP_INFO, map, channels * (int)sizeof *map))
        return layout;
    for (int c = 0; c < channels; c++) layout.roles[c] = role_in_map(map[c]);
    return layout;
}

static bool open_file(SoundFile *sound, Error *error)
{
    const Container *container = &sound->container;
    SF_INFO info = {0};
    if (container->encoding) {
        if (!decoder_check_format(container->rate, container->channels, error)) return false;
        info.samplerate = container->rate;
        info.channels = container->channels;
        info.format = SF_FORMAT_RAW | container->encoding |
                      (container->big_endian ? SF_ENDIAN_BIG : SF_ENDIAN_LITTLE);
    }
    SF_VIRTUAL_IO view = {view_length, view_seek, view_read, NULL, view_tell};
    if (sound->file) sf_close(sound->file);
    sound->file = NULL;
    sound->position = container->start;
    pthread_mutex_lock(&open_lock);
    sound->file = sf_open_virtual(&view, SFM_READ, &info, sound);
    if (!sound->file) {
        error_set(error, ASR_ERROR_FORMAT, "the header is cut short, damaged or unsupported (%s)",
                  sf_strerror(NULL));
    }
    pthread_mutex_unlock(&open_lock);
    sound->decoder.rate = info.samplerate;
    sound->decoder.channels = info.channels;
    if (sound->file) sound->decoder.layout = find_layout(sound, &info);
    sound->frames = info.frames > 0 && info.frames < (int64_t)1 << 40 ? info.frames : 0;
    return source_check(sound->source, error) && sound->file;
}

/* Sees to it that a recording that was joined to this one is not taken for more of it. */
static void find_end(SoundFile *sound)
{
    Container *container = &sound->container;
    if (container->is_alone || container->kind == CONTAINER_OGG || sound->has_part) return;
    if (container->end) {
        /* WAV and AIFF have had theirs settled. */
        if (!container->size_field) container->next = part_after(sound->source, container->end);
        return;
    }
    sound->has_part = true;
    sound->part = container->kind == CONTAINER_FLAC
                      ? part_start(sound->source, container->start)
                      : part_of_samples(sound->position + (container->kind != CONTAINER_SAMPLES));
    if (!sound->source->is_pipe) container->next = part_finish(&sound->part, sound->source);
}

/* ---- Decoding ---- */

static int64_t frame_bytes(const SoundFile *sound)
{
    return (int64_t)sound->container.sample_bytes * sound->container.channels;
}

/* The length by the header. libsndfile is not shown that of uncompressed data, and would decode
 * past that of FLAC, into its tags. */
static int64_t frame_limit(const SoundFile *sound)
{
    const Container *container = &sound->container;
    if (container->kind == CONTAINER_FLAC && sound->frames) return sound->frames;
    if (container->kind != CONTAINER_SAMPLES || !container->end) return ENDLESS;
    return (container->end - container->start) / frame_bytes(sound);
}

static size_t read_frames(SoundFile *sound, float *frames, size_t wanted)
{
    int64_t left = frame_limit(sound) - sound->frame;
    if (left > (int64_t)wanted) left = (int64_t)wanted;
    int64_t count = left > 0 ? sf_readf_float(sound->file, frames, left) : 0;
    if (count <= 0) return 0;
    sound->frame += count;
    for (int64_t i = 0; sound->container.low_24_bits && i < count * sound->decoder.channels; i++) {
        /* The top byte may or may not repeat the sign. */
        frames[i] = frames[i] * 256 - (frames[i] * 256 >= 1 ? 2.0F : 0.0F);
    }
    return (size_t)count;
}

static bool check_end(SoundFile *sound, Error *error)
{
    const Container *container = &sound->container;
    bool complete = sound->frames && sound->frame >= sound->frames;
    if (sf_error(sound->file) && !complete)
        return FAIL(error, ASR_ERROR_FORMAT, "the data is cut short or damaged");
    if (container->kind == CONTAINER_OGG)
        return ogg_link_finish(&sound->link, sound->source, &sound->decoder.next, error);
    sound->decoder.next =
        sound->has_part ? part_finish(&sound->part, sound->source) : container->next;
    bool whole = container->kind == CONTAINER_FLAC ? complete || !sound->frames
                                                   : source_reaches(sound->source, container->end);
    return whole || FAIL(error, ASR_ERROR_FORMAT, "the header promises more audio");
}

static Decoded sound_read(AudioDecoder *decoder, float *frames, size_t wanted, size_t *count,
                          Error *error)
{
    SoundFile *sound = (SoundFile *)decoder;
    *count = read_frames(sound, frames, wanted);
    if (*count < wanted && sound->frame == frame_limit(sound)) {
        container_settle_end(sound->source, &sound->container);
        find_end(sound);
        *count += read_frames(sound, frames + *count * (size_t)decoder->channels, wanted - *count);
    }
    if (*count == wanted && !sf_error(sound->file)) return DECODED_MORE;
    bool whole = check_end(sound, error);
    return source_check(sound->source, error) && whole ? DECODED_END : DECODED_BREAK;
}

static bool sound_seek(AudioDecoder *decoder, int64_t *frame, Error *error)
{
    SoundFile *sound = (SoundFile *)decoder;
    if (sound->frames && *frame >= sound->frames) *frame = sound->frames - 1;
    if (*frame > frame_limit(sound)) *frame = frame_limit(sound);
    bool moved = sf_seek(sound->file, *frame, SEEK_SET) == *frame && !sf_error(sound->file);
    sound->frame = *frame = moved ? *frame : 0;
    /* A failed seek leaves the decoder in no known state. */
    return moved || open_file(sound, error);
}

static bool sound_ready(AudioDecoder *decoder, size_t wanted)
{
    SoundFile *sound = (SoundFile *)decoder;
    int64_t bytes = (int64_t)wanted * frame_bytes(sound);
    if (sound->container.kind != CONTAINER_SAMPLES) bytes = LOOK_AHEAD;
    /* The search for a joined recording is further on still. */
    if (sound->has_part)
        bytes += sound->container.kind == CONTAINER_FLAC ? LOOK_AHEAD : SIGNATURE_BYTES;
    return source_ready(sound->source, sound->position + bytes);
}

static void sound_close(AudioDecoder *decoder)
{
    SoundFile *sound = (SoundFile *)decoder;
    if (sound->file) sf_close(sound->file);
    free(sound);
}

AudioDecoder *sound_file_open(Source *source, const Container *container, Error *error)
{
    SoundFile *sound = allocate(1, sizeof *sound, error);
    if (!sound) return NULL;
    *sound = (SoundFile){
        .decoder = {.read = sound_read,
                    .seek = sound_seek,
                    .ready = sound_ready,
                    .close = sound_close},
        .source = source,
        .container = *container,
        .position = container->start,
    };
    find_end(sound);
    if (container->kind == CONTAINER_OGG) sound->link = ogg_link_start(source, container->start);
    if (!open_file(sound, error)) {
        sound_close(&sound->decoder);
        return NULL;
    }
    int64_t frames = frame_limit(sound) < ENDLESS ? frame_limit(sound) : sound->frames;
    if (!sound->container.next && sound->link.state != OGG_CHAINED &&
        sound->link.state != OGG_BROKEN)
        sound->decoder.duration = (double)frames / sound->decoder.rate;
    return &sound->decoder;
}
