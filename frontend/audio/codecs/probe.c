#include "frontend/audio/codecs/probe.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/json.h"

enum { MAX_OUTPUT_BYTES = 1 << 20 };

/* In two parts, since strtod would follow the host program's locale. 0 if there is none. */
static double seconds_of(const json_t *value)
{
    const char *text = json_string_value(value);
    if (!text) return 0;
    char *at = NULL;
    double seconds = fabs((double)strtoll(text, &at, 10)), place = 1;
    for (at += *at == '.'; isdigit((unsigned char)*at); at++) {
        place /= 10;
        seconds += (*at - '0') * place;
    }
    return *text == '-' ? -seconds : seconds;
}

/* For bare frames, ffprobe guesses it from the bit rate. */
static bool states_duration(const char *format)
{
    static const char *const bare[] = {"aac", "ac3", "amr", "dts", "eac3", "loas", "mp3", "truehd"};
    for (size_t i = 0; format && i < COUNT_OF(bare); i++) {
        if (strcmp(format, bare[i]) == 0) return false;
    }
    return true;
}

static void copy_language(json_t *tags, AudioTrack *track)
{
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(tags, name, value)
    {
        const char *text = json_string_value(value);
        if (!text || strcasecmp(name, "language") != 0 || strcasecmp(text, "und") == 0) continue;
        /* It is quoted in messages, so only what a tag needs is kept. */
        for (size_t i = 0; i + 1 < sizeof track->language && isascii(text[i]) &&
                           (isalnum((unsigned char)text[i]) || text[i] == '-' || text[i] == '_');
             i++)
            track->language[i] = text[i];
    }
}

bool probe_read(Source *output, Probe *probe, Error *error)
{
    *probe = (Probe){0};
    if (source_reaches(output, MAX_OUTPUT_BYTES))
        return FAIL(error, ASR_ERROR_FORMAT, "it has too many streams");
    if (!source_check(output, error)) return false;
    json_t *root =
        json_parse_object(buffer_text(&output->held), output->held.size, "ffprobe's output", error);
    if (!root) return false;
    json_t *format = json_object_get(root, "format"), *streams = json_object_get(root, "streams");
    probe->origin = seconds_of(json_object_get(format, "start_time"));
    const char *name = json_string_value(json_object_get(format, "format_name"));
    if (states_duration(name)) probe->duration = seconds_of(json_object_get(format, "duration"));
    size_t count = json_array_size(streams);
    for (size_t i = 0; i < count && i < MAX_TRACKS; i++) {
        json_t *stream = json_array_get(streams, i);
        AudioTrack *track = &probe->tracks.items[probe->tracks.count++];
        track->channels = (int)json_integer_value(json_object_get(stream, "channels"));
        track->is_default =
            json_integer_value(json_object_get(json_object_get(stream, "disposition"), "default"));
        copy_language(json_object_get(stream, "tags"), track);
        if (name && strcmp(name, "avi") == 0)
            probe->counted[i] = seconds_of(json_object_get(stream, "duration"));
        probe->unheard |= !track->channels;
    }
    json_decref(root);
    return count <= MAX_TRACKS ||
           FAIL(error, ASR_ERROR_FORMAT, "it has %zu audio tracks, and the limit is %d", count,
                MAX_TRACKS);
}
