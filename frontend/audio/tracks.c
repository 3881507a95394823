#include "frontend/audio/tracks.h"

#include <stdlib.h>
#include <string.h>

#include "frontend/audio/language_tags.h"

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

bool tracks_check_name(const char *named, Error *error)
{
    return (is_number(named) ? strtol(named, NULL, 10) > 0 : language_tag_is_plausible(named)) ||
           FAIL(error, ASR_ERROR_USAGE,
                "'%s' names no track; give a number from 1, or a language such as en or german",
                named);
}

/* How well a track suits a list of languages: 0 if not at all, and most for the first. */
static int suitability(const AudioTrack *track, const char *languages)
{
    int rank = MAX_TRACKS;
    for (const char *at = languages; at && *(at += strspn(at, ", ")) && rank > 1; rank--) {
        char language[32];
        size_t length = strcspn(at, ",");
        snprintf(language, sizeof language, "%.*s", (int)length, at);
        int match = language_tags_match(language, track->language);
        if (match) return rank * LANGUAGE_SAME_TAG + match;
        at += length;
    }
    return 0;
}

static bool is_better(const AudioTrack *a, const AudioTrack *b, const char *languages)
{
    int difference = suitability(a, languages) - suitability(b, languages);
    if (difference) return difference > 0;
    return a->is_default != b->is_default ? a->is_default : a->channels > b->channels;
}

static void append_tracks(Buffer *text, const Tracks *tracks, int except)
{
    const char *separator = "";
    for (int i = 0; i < tracks->count; i++) {
        const AudioTrack *track = &tracks->items[i];
        if (i == except) continue;
        buffer_printf(text, "%s%d", separator, i + 1);
        if (!track->channels) {
            buffer_append_text(text, " (empty)");
        } else if (*track->language) {
            buffer_printf(text, " (%s)", track->language);
        }
        separator = ", ";
    }
}

static bool refuse(const Tracks *tracks, const char *named, Error *error)
{
    Buffer list = {0};
    append_tracks(&list, tracks, -1);
    if (!named || !tracks->count) {
        error_set(error, ASR_ERROR_FORMAT, "there is no audio track");
    } else {
        error_set(error, ASR_ERROR_FORMAT, "has no audio track %s%s, but only %s%s",
                  is_number(named) ? "" : "tagged ", named, buffer_text(&list),
                  tracks->count > 1 ? "; name one of those" : "; leave the option out");
    }
    buffer_free(&list);
    return false;
}

bool tracks_order(const Tracks *tracks, const char *named, const char *languages, TrackOrder *order,
                  Error *error)
{
    long number = named && is_number(named) ? strtol(named, NULL, 10) : -1;
    if (named) languages = named;
    order->count = 0;
    for (int i = 0; i < tracks->count; i++) {
        const AudioTrack *track = &tracks->items[i];
        if (!track->channels ||
            (named && (number >= 0 ? number != i + 1 : !suitability(track, named))))
            continue;
        int at = order->count++;
        for (; at && is_better(track, &tracks->items[order->items[at - 1]], languages); at--)
            order->items[at] = order->items[at - 1];
        order->items[at] = i;
    }
    return order->count || refuse(tracks, named, error);
}

bool tracks_check_match(const Tracks *tracks, int track, const char *languages, Error *error)
{
    if (suitability(&tracks->items[track], languages)) return true;
    Buffer list = {0};
    append_tracks(&list, tracks, -1);
    error_set(error, ASR_ERROR_FORMAT,
              "has the audio tracks %s; name the row's in a column 'audio_track'",
              buffer_text(&list));
    buffer_free(&list);
    return false;
}

char *tracks_describe_choice(const Tracks *tracks, int heard, int preferred, Error *error)
{
    Buffer text = {0};
    const char *language = tracks->items[heard].language;
    buffer_printf(&text, "track %d of %d", heard + 1, tracks->count);
    if (*language) buffer_printf(&text, " (%s)", language);
    buffer_append_text(&text, " is heard");
    if (heard != preferred)
        buffer_printf(&text, ", since track %d has little or no speech", preferred + 1);
    buffer_append_text(&text, "; --track chooses another: ");
    append_tracks(&text, tracks, heard);
    return buffer_take(&text, error);
}
