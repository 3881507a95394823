#include "frontend/audio/codecs/ffmpeg.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/pages.h"
#include "frontend/audio/codecs/probe.h"
#include "frontend/audio/codecs/sound_file.h"

/* Only formats that hold their own media: a playlist or a concat script names other files. */
static const char FORMATS[] =
    "aac,ac3,aiff,amr,ape,asf,au,avi,caf,dsf,dss,dts,dv,eac3,flac,flv,ircam,loas,matroska,mov,"
    "mp3,mpc,mpc8,mpeg,mpegts,mxf,nistsphere,nut,ogg,oma,qcp,rm,shn,tak,truehd,tta,voc,w64,wav,"
    "wtv,wv,xwma";

enum {
    SHORTEST_SEEK_SECONDS = 30, /* less is decoded sooner than ffmpeg starts again */
    STATUS_UNDECODED = 69,      /* ffmpeg's, if more frames failed than -max_error_rate allows */
    SETTLING_SECONDS = 1,       /* a codec's first output after a seek is wrong */
};

/* A smaller offset is a codec's delay or a rounded timestamp, and a larger gap is a wrong one. */
#define SHORTEST_GAP_SECONDS 0.1
#define LONGEST_GAP_SECONDS 600
#define QUOTE(text) #text
#define QUOTED(macro) QUOTE(macro)

/* aresample fills gaps between timestamps with silence. It would also drop audio where they
 * restart, and hold a wild gap in memory, so asetpts first closes those jumps: variable 0 is its
 * correction, 1 the time that it expects, and 2 the jump. We add the silence before the
 * first sample ourselves, since aresample's first_pts would add it again at each change of rate or
 * channels. */
/* clang-format off */
static const char FOLLOW_TIMESTAMPS[] =
    "asetpts='if(eq(N,0),st(1,T));"
    "st(2,T+ld(0)-ld(1));"
    "ifnot(between(ld(2),-" QUOTED(SHORTEST_GAP_SECONDS) "," QUOTED(LONGEST_GAP_SECONDS) "),"
    "st(0,ld(0)-ld(2)));"
    "st(1,T+ld(0)+NB_SAMPLES/SR);"
    "PTS+round(ld(0)/TB)',"
    "aresample=async=1:min_comp=" QUOTED(SHORTEST_GAP_SECONDS);

/* Passes the first frame, and any that follows a gap. */
static const char FIRST_AND_GAPS[] =
    "aselect='st(1,ld(0));st(0,t+samples_n/sample_rate);"
    "eq(n,0)+gt(t-ld(1)," QUOTED(SHORTEST_GAP_SECONDS) ")'";
/* clang-format on */
static const char LONGEST_ANALYSIS[] = QUOTED(LONGEST_GAP_SECONDS) "M";

typedef struct {
    AudioDecoder decoder;
    Source *source;
    int64_t start; /* of the recording, in the source */
    AudioPart part;
    Probe probe;
    bool looks_far;     /* for audio that starts late */
    bool starts_wildly; /* so its timestamps are not its times */

    Child child;
    int track; /* that the child decodes */
    bool is_trial;
    AudioDecoder *wav; /* of its output; NULL until that has begun */
    size_t silence;    /* frames still to give before those */
    int64_t frame;     /* the next that is read */
    Error refusal;
} Ffmpeg;

/* ffmpeg exits with 0 after most truncated files, and logs errors about the video or the chapters
 * of good ones. These errors tell the cause of a loss, which mostly has other signs too. */
static const struct {
    const char *phrase, *meaning;
} LOSSES[] = {
    {"not on whitelist", "playlists, pictures and rare formats are not read"},
    {"moov atom not found", "it has no index, so it is cut short or was never finished"},
    {"partial file", "the file is cut short"},
    {"ended prematurely", "the file is cut short"},
    {"EBML", "the file is damaged"},
    {"exceeds containing master", "the file is damaged"},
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

/* A gap in the audio may be a recorder's pause, unless ffmpeg has logged an error too. */
static bool check_exit(Child *child, bool has_gap, Error *error)
{
    int status = 0;
    if (!child_wait(child, &status, error)) return false;
    if (status == STATUS_UNDECODED)
        return FAIL(error, ASR_ERROR_FORMAT, "some audio is cut short or damaged");
    if (status)
        error_set(error, ASR_ERROR_FORMAT, "ffmpeg ended with status %d%s", status,
                  pages_limit() < SIZE_MAX ? ", perhaps out of memory; raise this process's limit "
                                             "(ulimit -v), or convert it to FLAC"
                                           : "");
    bool has_erred = false;
    rewind(child->log);
    for (char line[512]; fgets(line, sizeof line, child->log);) {
        const char *message = error_in(line);
        for (size_t i = 0; message && i < COUNT_OF(LOSSES); i++) {
            if (strstr(message, LOSSES[i].phrase))
                return FAIL(error, ASR_ERROR_FORMAT, "%s", LOSSES[i].meaning);
        }
        if (message && status) error_set(error, ASR_ERROR_FORMAT, "ffmpeg: %s", message);
        has_erred |= message != NULL;
    }
    return !status &&
           (!has_gap || !has_erred || FAIL(error, ASR_ERROR_FORMAT, "the file is damaged"));
}

/* Runs a program, with the options that name its input put between `before` and `after`. It never
 * sees the file's name, which it could take for an option, a pattern or a URL. */
static bool run(Ffmpeg *ffmpeg, Child *child, const char *const *before, const char *const *after,
                bool is_trial, Error *error)
{
    char input[96] = "pipe:0";
    const char *protocols = "pipe";
    if (!ffmpeg->source->is_pipe) {
        bool is_whole = !ffmpeg->start && !ffmpeg->part.next;
        protocols = is_whole ? "file" : "subfile,file";
        int size = is_whole ? 0
                            : snprintf(input, sizeof input,
                                       "subfile,,start,%lld,end,%lld,,:", (long long)ffmpeg->start,
                                       (long long)ffmpeg->part.next);
        snprintf(input + size, sizeof input - (size_t)size, "file:/dev/stdin");
    }
    /* clang-format off */
    const char *const common[] = {
        "-hide_banner", "-loglevel", "repeat+level+error", "-protocol_whitelist", protocols,
        "-format_whitelist", FORMATS, "-threads", "1", NULL};
    const char *const far[] = {
        "-analyzeduration", LONGEST_ANALYSIS, "-probesize", "256Mi", NULL};
    /* clang-format on */
    const char *const *lists[] = {before, common, ffmpeg->looks_far ? far : NULL,
                                  (const char *const[]){"-i", input, NULL}, after};
    const char *arguments[80] = {0};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        for (const char *const *at = lists[i]; at && *at; at++) arguments[count++] = *at;
    }
    ChildInput own = {ffmpeg->source, &ffmpeg->part, ffmpeg->start, is_trial};
    if (child_start(child, arguments, own, error)) return true;
    if (child->missing) {
        error_set(
            error, ASR_ERROR_FORMAT,
            "%s; install ffmpeg, with its ffprobe, to read M4A, WebM, video and other formats",
            ffmpeg->refusal.message);
        *ffmpeg->refusal.message = '\0';
    }
    return false;
}

static bool run_probe(Ffmpeg *ffmpeg, Error *error)
{
    Child child = {0};
    bool ok = run(ffmpeg, &child, (const char *const[]){"ffprobe", NULL},
                  (const char *const[]){PROBE_ARGUMENTS, NULL}, true, error);
    bool understood = ok && probe_read(&child.output, &ffmpeg->probe, error);
    /* What it says of damage matters only if it found nothing; ffmpeg will meet that too. */
    if (ok && child.output.ended && !child.output.failure.status && !ffmpeg->probe.tracks.count) {
        Error cause;
        ok = check_exit(&child, false, &cause);
        if (!ok) *error = cause;
    }
    child_stop(&child);
    return ok && understood;
}

static void stop(Ffmpeg *ffmpeg)
{
    if (ffmpeg->wav) ffmpeg->wav->close(ffmpeg->wav);
    ffmpeg->wav = NULL;
    child_stop(&ffmpeg->child);
}

/* The samples come as WAV, which has no timestamps, so the first frame, and the first after a gap,
 * are also listed in the format "framecrc". Without -copyts, ffmpeg would choose the origin,
 * differently in each version. */
static bool launch(Ffmpeg *ffmpeg, int64_t seconds, Error *error)
{
    char from[32], track[32];
    snprintf(from, sizeof from, "%lld", (long long)seconds);
    snprintf(track, sizeof track, "0:a:%d", ffmpeg->track);
    /* Even "-ss 0" changes where some formats begin. */
    /* clang-format off */
    const char *const before[] = {
        "ffmpeg", "-nostdin", "-nostats", "-copyts",
        "-guess_layout_max", "2", /* six microphones are not 5.1 */
        "-max_error_rate", "0",
        seconds ? "-ss" : NULL, from, NULL};
    const char *const after[] = {
        "-map", track, "-af", FIRST_AND_GAPS, "-frames:a", "2", "-c:a", "pcm_u8",
        "-flush_packets", "1", "-f", "framecrc", "pipe:3",
        "-map", track, "-af", FOLLOW_TIMESTAMPS, "-map_metadata", "-1", "-c:a", "pcm_f32le",
        "-f", "wav", "pipe:1", NULL};
    /* clang-format on */
    stop(ffmpeg);
    return run(ffmpeg, &ffmpeg->child, before, after, ffmpeg->is_trial, error);
}

/* From "#tb 0: 1/48000" and then "0, DTS, PTS, ..."; NAN if fewer frames are listed. */
static double read_time(Source *notes, int index)
{
    enum { MOST_BYTES = 1 << 12 };
    static const char label[] = "#tb 0:";
    double unit = NAN;
    char line[128], *at = NULL;
    size_t size = 0;
    for (int64_t i = 0; i < MOST_BYTES && source_read(notes, i, line + size, 1); i++) {
        if (line[size] != '\n') {
            size += size + 1 < sizeof line;
            continue;
        }
        line[size] = '\0';
        size = 0;
        if (strncmp(line, label, strlen(label)) == 0) {
            double numerator = (double)strtoll(line + strlen(label), &at, 10);
            if (*at == '/') unit = numerator / (double)strtoll(at + 1, NULL, 10);
        } else if (*line != '#' && (at = strchr(line, ',')) && (at = strchr(at + 1, ',')) &&
                   !index--) {
            return unit * (double)strtoll(at + 1, NULL, 10);
        }
    }
    return NAN;
}

/* Waits for the launched child's first sample, and gives its timestamp, or NAN if it has none. */
static bool await_audio(Ffmpeg *ffmpeg, double *time, Error *error)
{
    Child *child = &ffmpeg->child;
    Source *output = &child->output;
    if (!source_reaches(output, 1) &&
        !(source_check(output, error) && check_exit(child, false, error)))
        return false;
    Container container;
    if (!container_identify(output, 0, &container, error)) return false;
    if (container.kind != CONTAINER_SAMPLES)
        return FAIL(error, ASR_ERROR_FORMAT, "ffmpeg did not write a WAV stream");
    container.is_alone = true;
    ffmpeg->wav = sound_file_open(output, &container, error);
    if (!ffmpeg->wav) return false;
    ffmpeg->decoder.rate = ffmpeg->wav->rate;
    ffmpeg->decoder.channels = ffmpeg->wav->channels;
    ffmpeg->decoder.layout = ffmpeg->wav->layout;
    *time = source_reaches(output, container.start + 1) ? read_time(&child->notes, 0) : NAN;
    return source_check(output, error) && source_check(&child->notes, error);
}

static bool begin(Ffmpeg *ffmpeg, Error *error)
{
    double time = NAN;
    if (!await_audio(ffmpeg, &time, error)) return false;
    double delay = time - ffmpeg->probe.origin;
    ffmpeg->frame = 0;
    ffmpeg->starts_wildly = delay > LONGEST_GAP_SECONDS;
    bool is_believable = delay > SHORTEST_GAP_SECONDS && delay <= LONGEST_GAP_SECONDS;
    ffmpeg->silence = is_believable ? (size_t)llround(delay * ffmpeg->decoder.rate) : 0;
    return true;
}

static bool explain(const Ffmpeg *ffmpeg, Error *error)
{
    if (error->status == ASR_ERROR_FORMAT && *ffmpeg->refusal.message)
        error_prefix(error, "%s", ffmpeg->refusal.message);
    return false;
}

static bool ffmpeg_select(AudioDecoder *decoder, int track, bool is_trial, Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    bool is_launched = ffmpeg->child.process && !ffmpeg->wav && track == ffmpeg->track;
    ffmpeg->track = track;
    ffmpeg->is_trial = is_trial;
    return ((is_launched || launch(ffmpeg, 0, error)) && begin(ffmpeg, error)) ||
           explain(ffmpeg, error);
}

/* ffmpeg often does not say. */
static bool is_cut(const Ffmpeg *ffmpeg)
{
    const AudioPart *part = &ffmpeg->part;
    if (!ffmpeg->source->is_pipe) return container_is_cut(ffmpeg->source, ffmpeg->start);
    return (part->signature == SIGNATURE_OGG || part->signature == SIGNATURE_AVI) &&
           part->end > ffmpeg->source->size;
}

/* AVI has no timestamps, so damage just leaves a track shorter. Good files too may overstate its
 * length, or have junk between chunks, but hardly both. */
static bool has_hole(const Ffmpeg *ffmpeg)
{
    Source *source = ffmpeg->source;
    double length = (double)ffmpeg->frame / ffmpeg->decoder.rate;
    return !source->is_pipe && ffmpeg->probe.counted[ffmpeg->track] > length + 0.5 &&
           container_has_hole(source, ffmpeg->start,
                              ffmpeg->part.next ? ffmpeg->part.next : source->size);
}

static Decoded ffmpeg_read(AudioDecoder *decoder, float *frames, size_t wanted, size_t *count,
                           Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    size_t silent = wanted < ffmpeg->silence ? wanted : ffmpeg->silence;
    size_t zeros = silent * (size_t)decoder->channels;
    memset(frames, 0, zeros * sizeof *frames);
    ffmpeg->silence -= silent;
    Decoded result = ffmpeg->wav->read(ffmpeg->wav, frames + zeros, wanted - silent, count, error);
    *count += silent;
    ffmpeg->frame += (int64_t)*count;
    if (result != DECODED_END) return result;
    bool has_gap = !isnan(read_time(&ffmpeg->child.notes, 1));
    if (!check_exit(&ffmpeg->child, has_gap, error)) return DECODED_BREAK;
    if (ffmpeg->is_trial) return DECODED_END;
    Source *source = ffmpeg->source;
    decoder->next = part_finish(&ffmpeg->part, source);
    if (!source_check(source, error)) return DECODED_BREAK;
    if (!is_cut(ffmpeg) && !has_hole(ffmpeg)) return DECODED_END;
    error_set(error, ASR_ERROR_FORMAT, "the file is cut short or damaged");
    return DECODED_BREAK;
}

static bool ffmpeg_seek(AudioDecoder *decoder, int64_t *frame, Error *error)
{
    Ffmpeg *ffmpeg = (Ffmpeg *)decoder;
    int rate = decoder->rate, channels = decoder->channels;
    int64_t seconds = *frame / rate;
    /* Only decoding its end shows where the next recording begins. */
    if (ffmpeg->part.next && ffmpeg->probe.duration && (double)seconds > ffmpeg->probe.duration)
        seconds = (int64_t)ffmpeg->probe.duration - SETTLING_SECONDS;
    seconds -= SETTLING_SECONDS;
    *frame = 0;
    if (seconds < SHORTEST_SEEK_SECONDS || ffmpeg->part.restarts || ffmpeg->starts_wildly)
        return true;
    double time = NAN;
    bool moved = launch(ffmpeg, seconds, error) && await_audio(ffmpeg, &time, error);
    if (!moved && error->status != ASR_ERROR_FORMAT) return false;
    if (moved && decoder->rate == rate && decoder->channels == channels &&
        fabs(time - ffmpeg->probe.origin - (double)seconds) < SHORTEST_GAP_SECONDS) {
        *frame = ffmpeg->frame = seconds * rate;
        ffmpeg->silence = 0;
        return true;
    }
    /* Its timestamps did not lead there, though decoding may. */
    return launch(ffmpeg, 0, error) && begin(ffmpeg, error);
}

static bool ffmpeg_ready(AudioDecoder *decoder, size_t wanted)
{
    AudioDecoder *wav = ((Ffmpeg *)decoder)->wav;
    return wav->ready(wav, wanted);
}

static void ffmpeg_close(AudioDecoder *decoder)
{
    stop((Ffmpeg *)decoder);
    free(decoder);
}

/* A stream has no header to describe its tracks, so one that starts late is seen only later. */
static bool examine(Ffmpeg *ffmpeg, Error *error)
{
    Signature kind = ffmpeg->part.signature;
    bool is_stream = kind == SIGNATURE_TS || kind == SIGNATURE_M2TS || kind == SIGNATURE_PS ||
                     kind == SIGNATURE_FLV;
    /* Most files have one track, so ffmpeg starts on that meanwhile. */
    if ((!ffmpeg->source->is_pipe && !launch(ffmpeg, 0, error)) || !run_probe(ffmpeg, error))
        return false;
    const Tracks *tracks = &ffmpeg->probe.tracks;
    bool has_audio = false;
    for (int i = 0; i < tracks->count; i++) has_audio |= tracks->items[i].channels > 0;
    /* A live pipe is not held up for a second track that may never come. */
    if (!is_stream || (has_audio && (!ffmpeg->probe.unheard || ffmpeg->source->is_pipe)))
        return true;
    stop(ffmpeg);
    ffmpeg->looks_far = true;
    return run_probe(ffmpeg, error);
}

AudioDecoder *ffmpeg_open(Source *source, int64_t offset, const char *refusal, Error *error)
{
    Ffmpeg *ffmpeg = allocate(1, sizeof *ffmpeg, error);
    if (!ffmpeg) return NULL;
    ffmpeg->decoder = (AudioDecoder){.tracks = &ffmpeg->probe.tracks,
                                     .select = ffmpeg_select,
                                     .read = ffmpeg_read,
                                     .seek = ffmpeg_seek,
                                     .ready = ffmpeg_ready,
                                     .close = ffmpeg_close};
    ffmpeg->source = source;
    ffmpeg->start = offset;
    ffmpeg->part = part_start(source, offset);
    error_set(&ffmpeg->refusal, ASR_ERROR_FORMAT, "%s", refusal);
    /* ffmpeg has to seek in these. */
    bool ok =
        (ffmpeg->part.signature != SIGNATURE_WAVPACK && ffmpeg->part.signature != SIGNATURE_APE) ||
        source_spool(source, error);
    if (ok && !source->is_pipe) part_finish(&ffmpeg->part, source);
    if (ok && source_check(source, error) && examine(ffmpeg, error)) {
        if (!ffmpeg->part.next) ffmpeg->decoder.duration = ffmpeg->probe.duration;
        return &ffmpeg->decoder;
    }
    explain(ffmpeg, error);
    ffmpeg_close(&ffmpeg->decoder);
    return NULL;
}
