#include "transcript/formats/writer.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/status.h"
#include "api/transcript.h"
#include "base/file.h"
#include "base/path.h"

struct asr_writer {
    TranscriptWriter inner;
    char *audio, *id;
    size_t taken; /* bytes of its output that the caller has had */
    bool ended;
    Error misuse;
};

static bool check_id(const asr_format *format, const char *id, Error *error)
{
    return id || format != asr_format_rows() ||
           FAIL(error, ASR_ERROR_USAGE, "a row needs its recording's id");
}

asr_status asr_writer_create(const asr_format *format, const asr_layout *layout, const char *audio,
                             const char *id, int channels, asr_writer **writer, asr_error *error)
{
    Error cause;
    asr_writer *made = api_check_channels(channels, &cause) && check_id(format, id, &cause)
                           ? allocate(1, sizeof *made, &cause)
                           : NULL;
    bool ok = made && (made->audio = text_format(&cause, "%s", audio ? audio : "")) &&
              (!id || (made->id = text_format(&cause, "%s", id)));
    if (ok) {
        made->inner =
            (TranscriptWriter){format_of(format), made->audio, made->id,
                               layout ? *layout : DEFAULT_LAYOUT, .channel_count = channels};
    } else {
        asr_writer_free(made);
    }
    *writer = ok ? made : NULL;
    return api_status(ok, &cause, error);
}

static void drop_taken(asr_writer *writer)
{
    if (writer->taken) buffer_consume(&writer->inner.out, writer->taken);
    writer->taken = 0;
}

static bool is_open(asr_writer *writer)
{
    drop_taken(writer);
    return !writer->ended || FAIL(&writer->misuse, ASR_ERROR_USAGE, "the writer has been ended");
}

void asr_writer_add(asr_writer *writer, const asr_segment *segment)
{
    USE_PLAIN_LOCALE;
    if (is_open(writer) && api_check_segment(segment, writer->inner.channel_count, &writer->misuse))
        writer_add(&writer->inner, segment, segment->channel);
}

void asr_writer_will_resume(asr_writer *writer)
{
    writer->inner.will_resume = true;
}

void asr_writer_end(asr_writer *writer, const asr_summary *summary, const char *fault)
{
    USE_PLAIN_LOCALE;
    TranscriptSummary copy = summary ? *summary : (TranscriptSummary){0};
    if (fault) copy.fault = fault;
    if (is_open(writer)) writer_end(&writer->inner, &copy);
    writer->ended = true;
}

asr_status asr_writer_take(asr_writer *writer, const char **bytes, size_t *size, asr_error *error)
{
    Error cause = writer->misuse;
    drop_taken(writer);
    bool ok = cause.status == ASR_OK && writer_check(&writer->inner, &cause);
    *bytes = ok ? buffer_text(&writer->inner.out) : "";
    *size = writer->taken = ok ? writer->inner.out.size : 0;
    return api_status(ok, &cause, error);
}

void asr_writer_free(asr_writer *writer)
{
    if (!writer) return;
    writer_free(&writer->inner);
    free(writer->audio);
    free(writer->id);
    free(writer);
}

asr_status asr_transcript_write(const asr_transcript *transcript, const asr_format *format,
                                const asr_layout *layout, char **bytes, size_t *size,
                                asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Layout chosen = layout ? *layout : DEFAULT_LAYOUT;
    chosen.keeps_cues = transcript->value.is_subtitles && !chosen.reflows;
    chosen.keeps_segments = transcript->is_aligned;
    Buffer out = {0};
    bool ok = check_id(format, transcript->value.id, &cause);
    if (transcript->retimed && format_of(format) == transcript->own_format && chosen.keeps_cues &&
        !chosen.highlight && !chosen.no_names) {
        buffer_append_text(&out, transcript->retimed);
    } else {
        ok = ok && transcript_write(&transcript->value, format_of(format), &chosen, &out, &cause);
    }
    size_t length = out.size;
    *bytes = ok ? buffer_take(&out, &cause) : NULL;
    *size = *bytes ? length : 0;
    buffer_free(&out);
    return api_status(*bytes, &cause, error);
}

static bool choose_format(const char *path, const asr_format **format, Error *error)
{
    if (*format || asr_format_find(path_extension(path), format, error) == ASR_OK) return true;
    error_prefix(error, "%s: its extension names no format", path);
    return false;
}

/* A rename would take no notice of a link, a device or a file's protection. */
static bool replace_file(const char *path, const char *bytes, size_t size, Error *error)
{
    struct stat status;
    if (stat(path, &status) != 0) return file_write(path, bytes, size, error);
    if (!S_ISREG(status.st_mode)) return FAIL(error, ASR_ERROR_FILE, "%s: not a file", path);
    char *target = access(path, W_OK) == 0 ? realpath(path, NULL) : NULL;
    bool ok = target ? file_write(target, bytes, size, error) : FAIL_ERRNO(error, path, "write");
    free(target);
    return ok;
}

asr_status asr_transcript_save(const asr_transcript *transcript, const char *path,
                               const asr_format *format, const asr_layout *layout, asr_error *error)
{
    Error cause;
    char *bytes = NULL;
    size_t size = 0;
    bool ok = choose_format(path, &format, &cause) &&
              asr_layout_check(layout, &format, 1, &cause) == ASR_OK &&
              asr_transcript_check(transcript, format, layout, &cause) == ASR_OK &&
              asr_transcript_write(transcript, format, layout, &bytes, &size, &cause) == ASR_OK &&
              replace_file(path, bytes, size, &cause);
    free(bytes);
    return api_status(ok, &cause, error);
}
