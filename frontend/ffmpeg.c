#include "frontend/ffmpeg.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "frontend/child.h"
#include "frontend/sound_file.h"

/* Only formats that hold their own media: a playlist or a concat script names other files. */
static const char FORMATS[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,ircam,loas,matroska,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,tak,truehd,tta,voc,w64,wav,"
    "wtv,wv,xwma";

enum {
    SHORTEST_SEEK_SECONDS = 30, /* less is decoded sooner than ffmpeg starts again */
    SETTLING_SECONDS = 1,       /* a codec's first output after a seek is wrong */
};

typedef struct {
    Decoder decoder;
    Source *source;
    Child child;
    Decoder *wav; /* of the child's output */
} Ffmpeg;

/* ffmpeg exits with 0 after most truncated files, and logs errors about the video or the chapters
 * of good ones. These are the errors that mean lost audio, and what they mean. */
static const struct {
    const char *phrase, *meaning;
} LOSSES[] = {
    {"not on whitelist", "playlists, pictures and rare formats are not read"},
    {"matches no streams", "there is no audio track"},
    {"moov atom not found", "it has no index, so it is cut short or was never finished"},
    {"partial file", "the file is cut short"},
    {"ended prematurely", "the file is cut short"},
    {"EBML", "the file is damaged"},
    {"exceeds containing master", "the file is damaged"},
    {"Error while decoding", "some audio is cut short or damaged"},
    {"Error submitting packet", "some audio is cut short or damaged"},
    {"Decoding error", "some audio is cut short or damaged"},
    {"Invalid data found", "ffmpeg finds the data invalid"},
    {"Input/output error", "ffmpeg cannot read the rest"},
};

/* The message of a line like "[PART @ ADDRESS] [LEVEL] MESSAGE", if its level is an error's. */
static char *error_in(char *line)
{
    line[strcspn(line, "\r\n")] = '\0';
    for (char *end = NULL; line[0] == '[' && (end = strstr(line, "] ")); line = end + 2) {
        if (!strncmp(line, "[error]", 7) || !strncmp(line, "[fatal]", 7)) return end + 2;
    }
    return NULL;
}

static bool check_exit(Ffmpeg *ffmpeg, Error *error)
{
    int status = 0;
    if (!child_wait(&ffmpeg->child, &status, error)) return false;
    if (status) error_set(error, ASR_ERROR_FORMAT, "ffmpeg ended with status %d", status);
    rewind(ffmpeg->child.log);
    for (char line[512]; fgets(line, sizeof line, ffmpeg->child.log);) {
        const char *message = error_in(line);
        for (size_t i = 0; message && i < COUNT_OF(LOSSES); i++) {
            if (strstr(message, LOSSES[i].phrase))
                return FAIL(error, ASR_ERROR_FORMAT, "%s", LOSSES[i].meaning);
        }
        if (message && status) error_set(error, ASR_ERROR_FORMAT, "ffmpeg: %s", message);
    }
    return !status;
}

/* ffmpeg describes its input before it writes any output. */
static double logged_duration(FILE *log)
{
    static const char label[] = "[info]   Duration: ";
    char text[1 << 15] = {0};
    if (pread(fileno(log), text, sizeof text - 1, 0) < 0) return 0;
    char *at = strstr(text, label);
    if (!at || strstr(text, "Estimating duration")) return 0;
    long hours = strtol(at + strlen(label), &at, 10);
    long minutes = *at == ':' ? strtol(at + 1, &at, 10) : 0;
    long seconds = *at == ':' ? strtol(at + 1, &at, 10) : 0;
    long hundredths = *at == '.' ? strtol(at + 1, &at, 10) : 0;
    return 3600.0 * hours + 60.0 * minutes + seconds + hundredths / 100.0;
}

static void stop(Ffmpeg *ffmpeg)
{
    if (ffmpeg->wav) ffmpeg->wav->close(ffmpeg->wav);
    ffmpeg->wav = NULL;
    child_stop(&ffmpeg->child);
}

static bool start(Ffmpeg *ffmpeg, int64_t seconds, Error *error)
{
    char from[32];
    snprintf(from, sizeof from, "%lld", (long long)seconds);
    bool is_pipe = ffmpeg->source->is_pipe;
    /* ffmpeg never sees the file's name, which it could take for an option, a pattern or a URL.
     * Even "-ss 0" changes where some formats begin, so a harmless option takes its place. */
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-loglevel", "repeat+level+info",
        "-protocol_whitelist", is_pipe ? "pipe" : "file", "-format_whitelist", FORMATS,
        seconds ? "-ss" : "-itsoffset", from, "-threads", "1",
        "-i", is_pipe ? "pipe:0" : "file:/dev/stdin",
        "-map", "0:a:0", "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1", NULL,
    };
    /* clang-format on */
    if (!child_start(&ffmpeg->child, arguments, ffmpeg->source, error)) return false;
    Source *output = &ffmpeg->child.output;
    if (!source_reaches(output, 1) && !(source_check(output, error) && check_exit(ffmpeg, error)))
        return false;
    Container container;
    if (!container_identify(output, 0, &container, error)) return false;
    if (container.kind != CONTAINER_SAMPLES)
        return FAIL(error, ASR_ERROR_FORMAT, "ffmpeg did not write a WAV stream");
    ffmpeg->wav = sound_file_open(output, &container, error);
    if (!ffmpeg->wav) return false;
    ffmpeg->decoder.rate = ffmpeg->wav->rate;
    ffmpeg->decoder.channels = ffmpeg->wav->channels;
    return true;
}

static Decoded ffmpeg_read(Decoder *decoder, float *frames, size_t wanted, size_t *count,
                           Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    Decoded result = ffmpeg->wav->read(ffmpeg->wav, frames, wanted, count, error);
    if (result != DECODED_END) return result;
    if (!check_exit(ffmpeg, error)) return DECODED_BREAK;
    if (ffmpeg->source->is_pipe || !container_is_cut(ffmpeg->source)) return DECODED_END;
    error_set(error, ASR_ERROR_FORMAT, "the file is cut short or damaged");
    return DECODED_BREAK;
}

static bool ffmpeg_seek(Decoder *decoder, int64_t *frame, Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    int rate = decoder->rate, channels = decoder->channels;
    int64_t seconds = *frame / rate - SETTLING_SECONDS;
    *frame = 0;
    if (seconds < SHORTEST_SEEK_SECONDS) return true;
    stop(ffmpeg);
    *frame = seconds * rate;
    return start(ffmpeg, seconds, error) &&
           ((decoder->rate == rate && decoder->channels == channels) ||
            FAIL(error, ASR_ERROR_FORMAT, "cannot seek past a change of rate or channels"));
}

static bool ffmpeg_ready(Decoder *decoder, size_t wanted)
{
    Decoder *wav = ((Ffmpeg *)decoder)->wav;
    return wav->ready(wav, wanted);
}

static void ffmpeg_close(Decoder *decoder)
{
    stop((Ffmpeg *)decoder);
    free(decoder);
}

Decoder *ffmpeg_open(Source *source, const char *refusal, Error *error)
{
    Ffmpeg *ffmpeg = allocate(1, sizeof *ffmpeg, error);
    if (!ffmpeg) return NULL;
    ffmpeg->source = source;
    ffmpeg->decoder = (Decoder){
        .read = ffmpeg_read, .seek = ffmpeg_seek, .ready = ffmpeg_ready, .close = ffmpeg_close};
    if (start(ffmpeg, 0, error)) {
        ffmpeg->decoder.duration = logged_duration(ffmpeg->child.log);
        return &ffmpeg->decoder;
    }
    if (ffmpeg->child.missing) {
        error_set(error, ASR_ERROR_FORMAT,
                  "%s; install ffmpeg to read M4A, WebM, video and other formats", refusal);
    } else if (error->status == ASR_ERROR_FORMAT) {
        error_prefix(error, "%s", refusal);
    }
    ffmpeg_close(&ffmpeg->decoder);
    return NULL;
}
