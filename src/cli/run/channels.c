#include "cli/run/channels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool channels_check_separable(const char *path, Error *error)
{
    struct stat status;
    bool is_stdin = strcmp(path, "-") == 0;
    bool is_pipe = is_stdin || (stat(path, &status) == 0 && !S_ISREG(status.st_mode) &&
                                !S_ISDIR(status.st_mode));
    return !is_pipe ||
           FAIL(error, ASR_ERROR_USAGE,
                "%s: a pipe can be read only once, and --channels separate reads it for each "
                "channel; save it to a file first",
                is_stdin ? "standard input" : path);
}

static bool submit_channel(asr_recognizer *recognizer, asr_options *options, const char *path,
                           int channel, asr_job **job, Error *error)
{
    char number[16];
    snprintf(number, sizeof number, "%d", channel);
    return (!channel || (asr_options_set(options, "channel", number, error) == ASR_OK &&
                         asr_options_set(options, "no-bleed", "true", error) == ASR_OK)) &&
           asr_job_submit_file(recognizer, options, path, job, error) == ASR_OK;
}

Channels *channels_submit(asr_recognizer *recognizer, asr_options *options, const char *path,
                          bool separate, Error *error)
{
    asr_job *first = NULL;
    if (separate && !channels_check_separable(path, error)) return NULL;
    if (!submit_channel(recognizer, options, path, separate ? 1 : 0, &first, error)) return NULL;
    int count = separate ? asr_job_channels(first) : 1;
    Channels *channels =
        allocate(1, sizeof *channels + (size_t)count * sizeof channels->items[0], error);
    if (!channels) {
        asr_job_free(first);
        return NULL;
    }
    channels->count = count;
    channels->items[0].channel.job = first;
    for (int i = 1; i < count; i++) {
        if (!submit_channel(recognizer, options, path, i + 1, &channels->items[i].channel.job,
                            error)) {
            channels_free(channels);
            return NULL;
        }
    }
    return channels;
}

double channels_resume(Channels *channels, const Journal *journal, uint64_t key, bool saves_end)
{
    double least = INFINITY;
    for (int i = 0; i < channels->count; i++) {
        Channel *channel = &channels->items[i].channel;
        channel_resume(channel, journal, key + (uint64_t)i, saves_end);
        if (!channel->end) least = fmin(least, channel->resumed);
    }
    return isinf(least) ? 0 : least;
}

const asr_segment *channels_poll(Channels *channels, bool give_up, int *channel)
{
    const asr_segment **earliest = NULL;
    double settled = INFINITY; /* no segment that is still to come starts before this */
    for (int i = 0; i < channels->count; i++) {
        Channel *source = &channels->items[i].channel;
        const asr_segment **head = &channels->items[i].head;
        channel_collect(source);
        if (!*head) *head = channel_take(source);
        if (!*head && !give_up && channel_running(source))
            settled = fmin(settled, channel_labels_speakers(source) ? 0 : channel_position(source));
        if (*head && (!earliest || (*head)->start < (*earliest)->start)) {
            earliest = head;
            *channel = i + 1;
        }
    }
    if (!earliest || (*earliest)->start >= settled) return NULL;
    const asr_segment *segment = *earliest;
    *earliest = NULL;
    return segment;
}

bool channels_running(const Channels *channels)
{
    for (int i = 0; i < channels->count; i++) {
        if (channel_running(&channels->items[i].channel)) return true;
    }
    return false;
}

bool channels_check(const Channels *channels, Error *error)
{
    for (int i = 0; i < channels->count; i++) {
        if (!channel_check(&channels->items[i].channel, error)) return false;
    }
    return true;
}

double channels_position(const Channels *channels)
{
    double sum = 0;
    for (int i = 0; i < channels->count; i++) sum += channel_position(&channels->items[i].channel);
    return sum / channels->count;
}

double channels_duration(const Channels *channels)
{
    double longest = 0;
    for (int i = 0; i < channels->count; i++)
        longest = fmax(longest, channel_duration(&channels->items[i].channel));
    return longest;
}

const char *channels_language_name(const Channels *channels)
{
    const char *name = NULL;
    for (int i = 0; !name && i < channels->count; i++)
        name = channel_language_name(&channels->items[i].channel);
    return name;
}

void channels_free(Channels *channels)
{
    for (int i = 0; channels && i < channels->count; i++) channel_free(&channels->items[i].channel);
    free(channels);
}
