#include "frontend/ffmpeg.h"

#include <ctype.h>
#include <math.h>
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

/* A smaller offset is a codec's delay or a rounded timestamp, and a larger gap is a wrong one. */
#define SHORTEST_GAP_SECONDS 0.1
#define LONGEST_GAP_SECONDS 600
#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)

/* aresample fills gaps between timestamps with silence. It would also drop audio where they
 * restart, and hold a wild gap in memory, so asetpts first closes those jumps: variable 0 is its
 * correction, 1 the time that it expects, and 2 the jump. It logs the first time too, and we add
 * the silence before that, since aresample's first_pts would add it again at each change of rate or
 * channels. */
/* clang-format off */
static const char FOLLOW_TIMESTAMPS[] =
    "asetpts='if(eq(N,0),st(1,print(T,32)));"
    "st(2,T+ld(0)-ld(1));"
    "ifnot(between(ld(2),-" QUOTED(SHORTEST_GAP_SECONDS) "," QUOTED(LONGEST_GAP_SECONDS) "),"
    "st(0,ld(0)-ld(2)));"
    "st(1,T+ld(0)+NB_SAMPLES/SR);"
    "PTS+round(ld(0)/TB)',"
    "aresample=async=1:min_comp=" QUOTED(SHORTEST_GAP_SECONDS);
/* clang-format on */

typedef struct {
    Decoder decoder;
    Source *source;
    Child child;
    Decoder *wav;   /* of the child's output */
    size_t silence; /* frames still to give before those */
} Ffmpeg;

/* ffmpeg exits with 0 after most truncated files, and logs errors about the video or the chapters
 * of good ones. These are the errors that mean lost audio, and what they mean. */
static const struct {
    const char *phrase, *meaning;
} LOSSES[] = {
    {"not on whitelist", "playlists, pictures and rare formats are not read"},
    {"does not contain any stream", "there is no audio track"},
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

/* The time that FOLLOW_TIMESTAMPS logs, as "[info] SECONDS", if it is believable. */
static double logged_delay(FILE *log)
{
    static const char label[] = "[info] ";
    char line[512], *at = NULL;
    for (off_t offset = 0; !at; offset += (off_t)strcspn(line, "\n") + 1) {
        /* The child shares the file's position, so that must not move. */
        ssize_t size = pread(fileno(log), line, sizeof line - 1, offset);
        if (size <= 0) return 0;
        line[size] = '\0';
        if (!strncmp(line, label, strlen(label)) && isdigit((unsigned char)line[strlen(label)]))
            at = line + strlen(label);
    }
    /* In two parts, since strtod would follow the host program's locale. */
    double seconds = (double)strtol(at, &at, 10);
    if (*at == '.') seconds += (double)strtol(at + 1, NULL, 10) / 1e6;
    return seconds > SHORTEST_GAP_SECONDS && seconds <= LONGEST_GAP_SECONDS ? seconds : 0;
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
     * Even "-ss 0" changes where some formats begin, so a harmless option takes its place.
     * With no -map, it prefers the default audio track. */
    /* clang-format off */
    const char *const arguments[] = {
        "ffmpeg", "-nostdin", "-hide_banner", "-nostats", "-loglevel", "repeat+level+info",
        "-protocol_whitelist", is_pipe ? "pipe" : "file", "-format_whitelist", FORMATS,
        seconds ? "-ss" : "-itsoffset", from, "-threads", "1",
        "-i", is_pipe ? "pipe:0" : "file:/dev/stdin",
        "-vn", "-sn", "-dn", "-af", FOLLOW_TIMESTAMPS,
        "-map_metadata", "-1", "-c:a", "pcm_f32le", "-f", "wav", "pipe:1", NULL,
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
    /* The first time is in the log once there is a sample. */
    double delay =
        source_reaches(output, container.start + 1) ? logged_delay(ffmpeg->child.log) : 0;
    ffmpeg->silence = (size_t)llround(delay * ffmpeg->decoder.rate);
    return source_check(output, error);
}

static Decoded ffmpeg_read(Decoder *decoder, float *frames, size_t wanted, size_t *count,
                           Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    size_t silent = wanted < ffmpeg->silence ? wanted : ffmpeg->silence;
    size_t zeros = silent * (size_t)decoder->channels;
    memset(frames, 0, zeros * sizeof *frames);
    ffmpeg->silence -= silent;
    Decoded result = ffmpeg->wav->read(ffmpeg->wav, frames + zeros, wanted - silent, count, error);
    *count += silent;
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
