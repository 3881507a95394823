#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "api/recording/channel.h"
#include "api/recording/speaker_names.h"
#include "api/status.h"
#include "decode/settings.h"
#include "transcript/ranges.h"

struct asr_recording {
    int count, polled;
    bool is_separate, gave_up;
    char *names;
    ChannelSpeakers speakers;
    Buffer left_out; /* of the summary */
    asr_summary summary;
    struct {
        Channel channel;
        Segment *head; /* taken, and not yet passed on */
    } items[];
};

/* Takes over its first job. */
static asr_recording *create(asr_job *first, bool is_separate, Error *error)
{
    int count = is_separate ? asr_job_channels(first) : 1;
    asr_recording *recording =
        allocate(1, sizeof *recording + (size_t)count * sizeof recording->items[0], error);
    if (!recording) {
        asr_job_free(first);
        return NULL;
    }
    recording->count = count;
    recording->is_separate = is_separate;
    recording->items[0].channel.job = first;
    for (int i = 0; is_separate && i < count; i++) recording->items[i].channel.number = i + 1;
    return recording;
}

asr_status asr_recording_submit(asr_recognizer *recognizer, const asr_options *options,
                                const char *path, asr_recording **recording, asr_error *error)
{
    Error cause;
    asr_job *job = NULL;
    bool ok = asr_job_submit_file(recognizer, options, path, &job, &cause) == ASR_OK;
    *recording = ok ? create(job, false, &cause) : NULL;
    return api_status(*recording, &cause, error);
}

asr_status asr_recording_submit_live(asr_recognizer *recognizer, const asr_options *options,
                                     double interval, asr_recording **recording, asr_error *error)
{
    Error cause;
    asr_job *job = NULL;
    bool ok = asr_job_submit_live(recognizer, options, interval, &job, &cause) == ASR_OK;
    *recording = ok ? create(job, false, &cause) : NULL;
    return api_status(*recording, &cause, error);
}

/* Each job reads the recording for itself. */
static bool check_separable(const char *path, Error *error)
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

asr_status asr_channels_check(const char *path, const char *names, asr_error *error)
{
    Error cause;
    return api_status((!path || check_separable(path, &cause)) &&
                          (!names || channel_names_check(names, &cause)),
                      &cause, error);
}

/* A channel is one speaker, whose voice is analysed only to find their name. */
static bool adapt_options(Settings *options, const char *names, SpeakerCount *wanted, Error *error)
{
    if (options->channel)
        return FAIL(error, ASR_ERROR_USAGE, "give either channel or separate channels, not both");
    if (names && options->voices)
        return FAIL(error, ASR_ERROR_USAGE, "give either the channels' names or voices, not both");
    bool labels = settings_label_speakers(options);
    return (!labels || !options->speakers ||
            speaker_count_parse(options->speakers, wanted, error)) &&
           settings_set(options, "speakers", labels && options->voices ? "1" : "none", error) &&
           settings_set(options, "no-bleed", "true", error);
}

static bool submit_channel(asr_recognizer *recognizer, Settings *options, const char *path,
                           int channel, asr_job **job, Error *error)
{
    char number[16];
    snprintf(number, sizeof number, "%d", channel);
    return settings_set(options, "channel", number, error) &&
           asr_job_submit_file(recognizer, options, path, job, error) == ASR_OK;
}

asr_status asr_recording_submit_channels(asr_recognizer *recognizer, const asr_options *options,
                                         const char *path, const char *names,
                                         asr_recording **recording, asr_error *error)
{
    Error cause;
    asr_options *own = NULL;
    asr_job *first = NULL;
    SpeakerCount wanted = {0};
    bool ok = (path || FAIL(&cause, ASR_ERROR_USAGE, "separate channels need a file")) &&
              asr_channels_check(path, names, &cause) == ASR_OK &&
              asr_options_copy(options, &own, &cause) == ASR_OK &&
              adapt_options(own, names, &wanted, &cause) &&
              submit_channel(recognizer, own, path, 1, &first, &cause);
    asr_recording *made = ok ? create(first, true, &cause) : NULL;
    ok = made && (!names || (made->names = text_format(&cause, "%s", names)));
    if (ok) made->speakers = (ChannelSpeakers){made->names, wanted};
    ok = ok && channel_speakers_fit(made->speakers, path, made->count, &cause);
    for (int i = 1; ok && i < made->count; i++)
        ok = submit_channel(recognizer, own, path, i + 1, &made->items[i].channel.job, &cause);
    asr_options_free(own);
    if (!ok) asr_recording_free(made);
    *recording = ok ? made : NULL;
    return api_status(ok, &cause, error);
}

int asr_recording_channels(const asr_recording *recording)
{
    return recording->is_separate ? recording->count : 0;
}

asr_job *asr_recording_job(asr_recording *recording, int index)
{
    return index >= 0 && index < recording->count ? recording->items[index].channel.job : NULL;
}

double asr_recording_resume(asr_recording *recording, const char *const *checkpoints, size_t count,
                            asr_save *save, void *user)
{
    USE_PLAIN_LOCALE;
    json_t *entries = json_array();
    for (size_t i = 0; i < count; i++) {
        Error ignored;
        json_array_append_new(
            entries, json_parse_object(checkpoints[i], strlen(checkpoints[i]), "", &ignored));
    }
    double least = INFINITY;
    for (int i = 0; i < recording->count; i++) {
        Channel *channel = &recording->items[i].channel;
        channel->save = save;
        channel->user = user;
        channel_resume(channel, entries);
        if (!channel->end) least = fmin(least, channel->resumed);
    }
    json_decref(entries);
    return isinf(least) ? 0 : least;
}

static const asr_segment *hand_out(asr_recording *recording, int index)
{
    Channel *channel = &recording->items[index].channel;
    Segment *segment = recording->items[index].head;
    recording->items[index].head = NULL;
    segment->public.id = recording->polled++;
    segment->public.channel = channel->number;
    if (!channel->number) return &segment->public;
    ChannelName name =
        channel_speaker(recording->speakers, channel->number, segment->public.speaker);
    channel->out_of_memory |= *name.text && !segment_set_speaker(segment, name.text, &(Error){0});
    return &segment->public;
}

const asr_segment *asr_recording_poll(asr_recording *recording)
{
    USE_PLAIN_LOCALE;
    int earliest = -1;
    double start = INFINITY;
    double settled = INFINITY; /* no segment that is still to come starts before this */
    for (int i = 0; i < recording->count; i++) {
        Channel *source = &recording->items[i].channel;
        Segment **head = &recording->items[i].head;
        channel_collect(source);
        if (!*head) *head = channel_take(source);
        if (!*head && !recording->gave_up && channel_running(source))
            settled = fmin(settled, channel_labels_speakers(source) ? 0 : channel_position(source));
        if (*head && (*head)->public.start < start) {
            earliest = i;
            start = (*head)->public.start;
        }
    }
    return earliest >= 0 && start < settled ? hand_out(recording, earliest) : NULL;
}

void asr_recording_give_up(asr_recording *recording)
{
    recording->gave_up = true;
}

bool asr_recording_running(const asr_recording *recording)
{
    for (int i = 0; i < recording->count; i++) {
        if (channel_running(&recording->items[i].channel)) return true;
    }
    return false;
}

asr_status asr_recording_status(const asr_recording *recording, asr_error *error)
{
    Error cause;
    bool ok = true;
    for (int i = 0; ok && i < recording->count; i++)
        ok = channel_check(&recording->items[i].channel, &cause);
    return api_status(ok, &cause, error);
}

double asr_recording_position(const asr_recording *recording)
{
    double sum = 0;
    for (int i = 0; i < recording->count; i++)
        sum += channel_position(&recording->items[i].channel);
    return sum / recording->count;
}

double asr_recording_duration(const asr_recording *recording)
{
    double longest = 0;
    for (int i = 0; i < recording->count; i++)
        longest = fmax(longest, channel_duration(&recording->items[i].channel));
    return longest;
}

const asr_summary *asr_recording_summary(asr_recording *recording)
{
    const Channel *first = &recording->items[0].channel;
    asr_summary *summary = &recording->summary;
    *summary = (asr_summary){channel_task(first), .duration = asr_recording_duration(recording),
                             .model = channel_model(first)};
    buffer_truncate(&recording->left_out, 0);
    for (int i = 0; i < recording->count; i++) {
        const Channel *channel = &recording->items[i].channel;
        channel_add_left_out(channel, &recording->left_out);
        if (!summary->language) summary->language = channel_language_name(channel);
    }
    summary->left_out = (const asr_range *)recording->left_out.data;
    summary->left_out_count = ranges_count(&recording->left_out);
    if (!recording->is_separate) summary->turns = channel_turns(first, &summary->turn_count);
    return summary;
}

void asr_recording_free(asr_recording *recording)
{
    if (!recording) return;
    for (int i = 0; i < recording->count; i++) channel_free(&recording->items[i].channel);
    buffer_free(&recording->left_out);
    free(recording->names);
    free(recording);
}

/* Fails only if the transcript does. */
static bool collect(asr_recording *recording, asr_transcript *transcript, Error *error)
{
    for (const asr_segment *segment; (segment = asr_recording_poll(recording));) {
        if (asr_transcript_add(transcript, segment, error) != ASR_OK) return false;
    }
    return true;
}

asr_status asr_transcribe(asr_recognizer *recognizer, const asr_options *options, const char *path,
                          asr_transcript **transcript, asr_error *error)
{
    Error cause, fault = {0};
    asr_recording *recording = NULL;
    *transcript = NULL;
    bool ok = (path || FAIL(&cause, ASR_ERROR_USAGE, "name a file to transcribe")) &&
              asr_recording_submit(recognizer, options, path, &recording, &cause) == ASR_OK &&
              recording && asr_transcript_create(0, transcript, &cause) == ASR_OK &&
              asr_transcript_set_source(*transcript, path, NULL, &cause) == ASR_OK;
    while (ok && asr_recording_running(recording) &&
           asr_recognizer_step(recognizer, &fault) == ASR_OK) {
    }
    if (ok && fault.status == ASR_OK) asr_recording_status(recording, &fault);
    ok = ok && collect(recording, *transcript, &cause) &&
         asr_transcript_end(*transcript, asr_recording_summary(recording),
                            fault.status == ASR_OK ? NULL : fault.message, &cause) == ASR_OK;
    asr_recording_free(recording);
    if (ok) return api_status(fault.status == ASR_OK, &fault, error);
    asr_transcript_free(*transcript);
    *transcript = NULL;
    return api_status(false, &cause, error);
}
