#include "api/recording/speaker_names.h"

#include <string.h>

#include "base/text/utf8.h"
#include "transcript/transcript.h"

static int count_names(const char *list)
{
    int count = 1;
    for (; *list; list++) count += *list == ',';
    return count;
}

/* Without the spaces around it. It is empty if it is too long. */
static ChannelName name_at(const char *list, int index)
{
    for (; index; index--) list = strchr(list, ',') + 1;
    list += strspn(list, " ");
    size_t length = strcspn(list, ",");
    while (length && list[length - 1] == ' ') length--;
    ChannelName name = {""};
    if (length < sizeof name.text) memcpy(name.text, list, length);
    return name;
}

bool channel_names_check(const char *list, Error *error)
{
    int count = count_names(list);
    bool ok = utf8_valid(list, strlen(list)) && count <= MAX_SPEAKERS;
    for (int i = 0; ok && i < count; i++) ok = *name_at(list, i).text;
    return ok || FAIL(error, ASR_ERROR_USAGE,
                      "give a short name for each channel, with commas, such as Agent,Caller");
}

bool channel_speakers_fit(ChannelSpeakers speakers, const char *audio, int channels, Error *error)
{
    const char *plural = channels == 1 ? "" : "s";
    if (speakers.list && count_names(speakers.list) != channels) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: has %d channel%s, and --channel-names gives %d; give one name for each",
                    audio, channels, plural, count_names(speakers.list));
    }
    SpeakerCount wanted = speakers.wanted;
    return !wanted.least || (channels >= wanted.least && channels <= wanted.most) ||
           FAIL(error, ASR_ERROR_FORMAT,
                "%s: has %d channel%s, and so as many speakers, against --speakers; leave out that "
                "or --channels separate",
                audio, channels, plural);
}

ChannelName channel_speaker(ChannelSpeakers speakers, int channel, const char *heard)
{
    if (speakers.list) return name_at(speakers.list, channel - 1);
    ChannelName name = {""}, stranger;
    snprintf(stranger.text, sizeof stranger.text, SPEAKER_NAME, 1);
    if (heard && strcmp(heard, stranger.text) != 0) {
        snprintf(name.text, sizeof name.text, "%s", heard);
    } else if (heard || speakers.wanted.least) {
        snprintf(name.text, sizeof name.text, SPEAKER_NAME, channel);
    }
    return name;
}
