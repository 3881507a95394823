#include "frontend/audio/sound_writer.h"

#include <sndfile.h>
#include <stdlib.h>
#include <strings.h>

#include "base/buffer.h"

/* Of 16 bits, in a file whose header counts bytes in so many. */
#define SAMPLES_WITHIN(bits) (((uint64_t)1 << ((bits)-1)) - 4096)
#define MP3 0x230082 /* libsndfile 1.0 has no name for it, and sf_format_check then refuses it */
#define PCM(container) (SF_FORMAT_##container | SF_FORMAT_PCM_16)

/* libsndfile's own list has no names for the codecs of Ogg or MPEG. WVE and XI cannot state our
 * rate, and SD2 needs a second file. */
static const struct {
    const char *name;
    int format;
    uint64_t most_samples; /* 0 for no limit */
} formats[] = {
    {"wav", PCM(WAV), SAMPLES_WITHIN(32)},
    {"flac", PCM(FLAC), 0},
    {"mp3", MP3, 0},
    {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS, 0},
    {"ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS, 0},
    {"oga", SF_FORMAT_OGG | SF_FORMAT_VORBIS, 0},
    {"raw", PCM(RAW) | SF_ENDIAN_LITTLE, 0},
    {"pcm", PCM(RAW) | SF_ENDIAN_LITTLE, 0},
    {"aiff", PCM(AIFF), SAMPLES_WITHIN(31)},
    {"aif", PCM(AIFF), SAMPLES_WITHIN(31)},
    {"au", PCM(AU), SAMPLES_WITHIN(31)},
    {"caf", PCM(CAF), 0},
    {"w64", PCM(W64), 0},
    {"rf64", PCM(RF64), 0},
    {"sph", PCM(NIST), SAMPLES_WITHIN(31)},
    {"avr", PCM(AVR), SAMPLES_WITHIN(31)},
    {"htk", PCM(HTK), SAMPLES_WITHIN(31)},
    {"iff", PCM(SVX), SAMPLES_WITHIN(31)},
    {"mat", PCM(MAT5), SAMPLES_WITHIN(31)},
    {"mpc", PCM(MPC2K), SAMPLES_WITHIN(31)},
    {"paf", PCM(PAF), 0},
    {"pvf", PCM(PVF), 0},
    {"sds", PCM(SDS), SAMPLES_WITHIN(22)},
    {"sf", PCM(IRCAM), 0},
    {"voc", PCM(VOC), SAMPLES_WITHIN(24)},
};

struct asr_sound_writer {
    SNDFILE *file;
    size_t format;
    uint64_t count;
};

static SF_INFO info_of(size_t format)
{
    return (SF_INFO){
        .samplerate = ASR_SAMPLE_RATE, .channels = 1, .format = formats[format].format};
}

const char *sound_format_at(size_t index)
{
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        SF_INFO info = info_of(i);
        if (sf_format_check(&info) && index-- == 0) return formats[i].name;
    }
    return NULL;
}

SoundWriter *sound_writer_open(int descriptor, const char *format, Error *error)
{
    size_t index = 0;
    while (index < COUNT_OF(formats) && strcasecmp(formats[index].name, format) != 0) index++;
    if (index == COUNT_OF(formats)) {
        error_set(error, ASR_ERROR_USAGE, "%s is not a format of sound that is written", format);
        return NULL;
    }
    SoundWriter *writer = allocate(1, sizeof *writer, error);
    if (!writer) return NULL;
    SF_INFO info = info_of(index);
    *writer = (SoundWriter){sf_open_fd(descriptor, SFM_WRITE, &info, SF_FALSE), index, 0};
    if (writer->file) {
        sf_command(writer->file, SFC_SET_CLIPPING, NULL, SF_TRUE);
        return writer;
    }
    error_set(error, ASR_ERROR_FILE, "cannot write %s: %s", format, sf_strerror(NULL));
    free(writer);
    return NULL;
}

bool sound_writer_add(SoundWriter *writer, const float *samples, size_t count, Error *error)
{
    uint64_t most = formats[writer->format].most_samples;
    writer->count += count;
    if (most && writer->count > most) {
        return FAIL(error, ASR_ERROR_FORMAT, "%s holds at most %d minutes; write flac or opus",
                    formats[writer->format].name, (int)(most / ASR_SAMPLE_RATE / 60));
    }
    sf_count_t written = sf_write_float(writer->file, samples, (sf_count_t)count);
    return (written == (sf_count_t)count && !sf_error(writer->file)) ||
           FAIL(error, ASR_ERROR_FILE, "cannot write: %s", sf_strerror(writer->file));
}

bool sound_writer_close(SoundWriter *writer, Error *error)
{
    int code = writer ? sf_close(writer->file) : 0;
    free(writer);
    return !code || FAIL(error, ASR_ERROR_FILE, "cannot write: %s", sf_error_number(code));
}
