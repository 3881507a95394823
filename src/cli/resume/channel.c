#include "cli/resume/channel.h"

#include <math.h>

#include "cli/process/interrupt.h"

static void enqueue(Channel *channel, json_t *segments)
{
    if (!channel->queue) channel->queue = json_array();
    channel->out_of_memory |= json_array_extend(channel->queue, segments) != 0;
    channel->count += json_array_size(segments);
}

static bool are_restorable(Channel *channel, const json_t *segments)
{
    bool ok = json_is_array(segments);
    for (size_t i = 0; ok && i < json_array_size(segments); i++)
        ok = segment_restore(&channel->current, json_array_get(segments, i));
    return ok;
}

void channel_resume(Channel *channel, const Journal *journal, uint64_t key, bool saves_end)
{
    channel->journal = journal;
    channel->key = key;
    channel->saves_end = saves_end;
    json_t *entries = journal_read(journal, key);
    for (size_t i = 0; !channel->end && i < json_array_size(entries); i++) {
        json_int_t first = 0;
        double position = 0;
        json_t *segments = NULL, *end = NULL;
        /* An entry that follows a lost one is of no use. */
        if (json_unpack(json_array_get(entries, i), "{sI sF so s?o}", "first", &first, "position",
                        &position, "segments", &segments, "end", &end) != 0 ||
            (size_t)first != channel->count || !are_restorable(channel, segments))
            continue;
        enqueue(channel, segments);
        channel->resumed = position;
        channel->end = json_incref(end);
    }
    json_decref(entries);
    if (channel->end) {
        asr_job_free(channel->job);
        channel->job = NULL;
    } else if (channel->resumed > 0) {
        asr_job_resume(channel->job, channel->resumed);
    }
}

/* A recording that broke off was cut into other windows than it would be when whole. A signal also
 * reaches ffmpeg, whose early end may look like a proper one. */
static void save(Channel *channel, json_t *segments)
{
    const asr_job *job = channel->job;
    bool running = asr_job_running(job);
    if (!channel->journal || asr_job_status(job, NULL) != ASR_OK || channel->out_of_memory ||
        (running ? !json_array_size(segments) : !channel->saves_end || interrupt_requested()))
        return;
    json_t *end = running ? NULL
                          : json_pack("{sf ss* ss}", "duration", asr_job_duration(job), "language",
                                      asr_job_language_name(job), "task", asr_job_task(job));
    json_t *entry = json_pack("{sI sf sO so*}", "first", (json_int_t)channel->count, "position",
                              asr_job_position(job), "segments", segments, "end", end);
    journal_append(channel->journal, channel->key, entry);
    json_decref(entry);
    if (!running) channel->journal = NULL;
}

void channel_collect(Channel *channel)
{
    if (!channel->job) return;
    const asr_segment *segment = asr_job_poll(channel->job);
    if (!segment && (asr_job_running(channel->job) || !channel->journal)) return;
    json_t *segments = json_array();
    for (; segment; segment = asr_job_poll(channel->job))
        channel->out_of_memory |= json_array_append_new(segments, segment_save(segment)) != 0;
    save(channel, segments);
    enqueue(channel, segments);
    json_decref(segments);
}

const asr_segment *channel_take(Channel *channel)
{
    if (channel->taken == json_array_size(channel->queue)) return NULL;
    channel->out_of_memory |=
        !segment_restore(&channel->current, json_array_get(channel->queue, channel->taken));
    json_array_set_new(channel->queue, channel->taken++, json_null());
    if (channel->taken == json_array_size(channel->queue)) {
        json_array_clear(channel->queue);
        channel->taken = 0;
    }
    return channel->out_of_memory ? NULL : &channel->current.segment;
}

bool channel_running(const Channel *channel)
{
    return channel->job && !channel->out_of_memory && asr_job_running(channel->job);
}

bool channel_check(const Channel *channel, Error *error)
{
    if (channel->out_of_memory) return FAIL_MEMORY(error);
    return !channel->job || asr_job_status(channel->job, error) == ASR_OK;
}

double channel_position(const Channel *channel)
{
    return fmax(channel->resumed, channel->job ? asr_job_position(channel->job) : 0);
}

double channel_duration(const Channel *channel)
{
    return channel->job ? asr_job_duration(channel->job)
                        : json_number_value(json_object_get(channel->end, "duration"));
}

const char *channel_language_name(const Channel *channel)
{
    return channel->job ? asr_job_language_name(channel->job)
                        : json_string_value(json_object_get(channel->end, "language"));
}

const char *channel_task(const Channel *channel)
{
    return channel->job ? asr_job_task(channel->job)
                        : json_string_value(json_object_get(channel->end, "task"));
}

void channel_free(Channel *channel)
{
    asr_job_free(channel->job);
    json_decref(channel->end);
    json_decref(channel->queue);
    restored_segment_free(&channel->current);
}
