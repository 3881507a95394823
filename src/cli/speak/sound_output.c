#include "cli/speak/sound_output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/path.h"

const char *sound_output_format(const char *path, const char *named, Error *error)
{
    const char *wanted = named ? named : path_extension(path), *format = NULL;
    if (!named && !*wanted) return output_names_stream(path) ? "raw" : "wav";
    Buffer known = {0};
    for (size_t i = 0; (format = asr_sound_format_at(i)) && strcasecmp(format, wanted) != 0; i++)
        buffer_printf(&known, "%s%s", i ? ", " : "", format);
    if (!format) {
        error_set(error, ASR_ERROR_USAGE, "%s: %s is not a format of sound; the formats are %s",
                  named ? "--format" : path, wanted, buffer_text(&known));
    }
    buffer_free(&known);
    return format;
}

static bool succeeded(const SoundOutput *sound, asr_status status, Error *error)
{
    if (status != ASR_OK) error_prefix(error, "%s", sound->output.path);
    return status == ASR_OK;
}

bool sound_output_open(SoundOutput *sound, const char *path, const char *format, Error *error)
{
    *sound = (SoundOutput){0};
    Output *output = &sound->output;
    if (!output_open(output, path, error)) return false;
    if (output->is_terminal)
        return FAIL(error, ASR_ERROR_USAGE,
                    "sound cannot go to a terminal; give -o FILE, or a pipe");
    if (output->is_stream && (strcmp(format, "raw") == 0 || strcmp(format, "pcm") == 0))
        return true;
    if (output->is_stream) sound->scratch = file_open_scratch(error);
    FILE *file = output->is_stream ? sound->scratch : output_file(output, error);
    return file &&
           succeeded(sound, asr_sound_writer_open(fileno(file), format, &sound->writer, error),
                     error);
}

bool sound_output_add(SoundOutput *sound, const asr_speech *speech, Error *error)
{
    if (sound->writer) {
        return succeeded(sound,
                         asr_sound_writer_add(sound->writer, speech->samples, speech->count, error),
                         error);
    }
    Buffer raw = {0};
    uint8_t *bytes = buffer_extend(&raw, 2 * speech->count);
    for (size_t i = 0; bytes && i < speech->count; i++) {
        uint16_t sample = (uint16_t)lrintf(speech->samples[i] * INT16_MAX);
        bytes[2 * i] = (uint8_t)sample;
        bytes[2 * i + 1] = (uint8_t)(sample >> 8);
    }
    bool ok = buffer_check(&raw, error) && output_write(&sound->output, &raw, error);
    buffer_free(&raw);
    return ok;
}

static bool pass_on(SoundOutput *sound, Error *error)
{
    Buffer block = {0};
    char bytes[1 << 14];
    bool ok = true;
    for (off_t at = 0, size = 1; ok && size; at += size) {
        size = pread(fileno(sound->scratch), bytes, sizeof bytes, at);
        ok = size >= 0 || FAIL_ERRNO(error, "a temporary file", "read");
        if (ok) buffer_append(&block, bytes, (size_t)size);
        ok = ok && buffer_check(&block, error) && output_write(&sound->output, &block, error);
    }
    buffer_free(&block);
    return ok;
}

bool sound_output_close(SoundOutput *sound, bool force, Error *error)
{
    asr_status status = asr_sound_writer_close(sound->writer, error);
    sound->writer = NULL;
    sound->output.how.force = force;
    return succeeded(sound, status, error) && (!sound->scratch || pass_on(sound, error)) &&
           output_close(&sound->output, true, error);
}

void sound_output_free(SoundOutput *sound)
{
    asr_sound_writer_close(sound->writer, NULL);
    if (sound->scratch) fclose(sound->scratch);
    output_free(&sound->output);
    *sound = (SoundOutput){0};
}
