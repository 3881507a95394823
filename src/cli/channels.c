#include "cli/channels.h"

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
    return (!channel || asr_options_set(options, "channel", number, error) == ASR_OK) &&
           asr_job_submit_file(recognizer, options, path, job, error) == ASR_OK;
}

Channels *channels_submit(asr_recognizer *recognizer, asr_options *options, const char *path,
                          bool separate, Error *error)
{
    asr_job *first = NULL;
    if (separate && !channels_check_separable(path, error)) return NULL;
    if (!submit_channel(recognizer, options, path, separate ? 1 : 0, &first, error)) return NULL;
    int count = separate ? asr_job_channels(first) : 1;
    Channels *channels = allocate(1, sizeof *channels + (size_t)count * sizeof(Channel), error);
    if (!channels) {
        asr_job_free(first);
        return NULL;
    }
    channels->count = count;
    channels->items[0].job = first;
    for (int i = 1; i < count; i++) {
        if (!submit_channel(recognizer, options, path, i + 1, &channels->items[i].job, error)) {
            channels_free(channels);
            return NULL;
        }
    }
    return channels;
}

const asr_segment *channels_poll(Channels *channels, bool give_up, int *channel)
{
    Channel *earliest = NULL;
    double settled = INFINITY; /* no segment that is still to come starts before this */
    for (Channel *item = channels->items; item < channels->items + channels->count; item++) {
        if (!item->head) item->head = asr_job_poll(item->job);
        if (!item->head && !give_up && asr_job_running(item->job))
            settled = fmin(settled, asr_job_position(item->job));
        if (item->head && (!earliest || item->head->start < earliest->head->start)) earliest = item;
    }
    if (!earliest || earliest->head->start >= settled) return NULL;
    const asr_segment *segment = earliest->head;
    earliest->head = NULL;
    *channel = (int)(earliest - channels->items) + 1;
    return segment;
}

bool channels_running(const Channels *channels)
{
    for (int i = 0; i < channels->count; i++) {
        if (asr_job_running(channels->items[i].job)) return true;
    }
    return false;
}

bool channels_check(const Channels *channels, Error *error)
{
    for (int i = 0; i < channels->count; i++) {
        if (asr_job_status(channels->items[i].job, error) != ASR_OK) return false;
    }
    return true;
}

double channels_position(const Channels *channels)
{
    double sum = 0;
    for (int i = 0; i < channels->count; i++) sum += asr_job_position(channels->items[i].job);
    return sum / channels->count;
}

double channels_duration(const Channels *channels)
{
    double longest = 0;
    for (int i = 0; i < channels->count; i++)
        longest = fmax(longest, asr_job_duration(channels->items[i].job));
    return longest;
}

const char *channels_language_name(const Channels *channels)
{
    const char *name = NULL;
    for (int i = 0; !name && i < channels->count; i++)
        name = asr_job_language_name(channels->items[i].job);
    return name;
}

void channels_free(Channels *channels)
{
    for (int i = 0; channels && i < channels->count; i++) asr_job_free(channels->items[i].job);
    free(channels);
}
