#include "api/recording/channel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "api/recording/saved_segment.h"
#include "transcript/ranges.h"

/* All of them or none. */
static bool enqueue_saved(Channel *channel, const json_t *saved)
{
    SegmentQueue segments = {0};
    for (size_t i = 0; i < json_array_size(saved); i++) {
        Segment *segment = segment_restore(json_array_get(saved, i));
        if (!segment) {
            segments_free(&segments);
            return false;
        }
        segments_push(&segments, segment);
    }
    segments_append(&channel->queue, &segments);
    channel->count += json_array_size(saved);
    return json_is_array(saved);
}

static void restore_left_out(Channel *channel, json_t *saved)
{
    for (size_t i = 0; i < json_array_size(saved); i++) {
        asr_range range;
        if (json_unpack(json_array_get(saved, i), "[FF]", &range.start, &range.end) == 0)
            ranges_add(&channel->left_out, range);
    }
}

/* Those that the checkpoints lack, or NULL if there are none. */
static json_t *save_left_out(Channel *channel)
{
    size_t count = 0;
    const asr_range *ranges = asr_job_left_out(channel->job, &count);
    json_t *saved = NULL;
    for (size_t i = 0; i < count; i++) {
        if (ranges_hold(&channel->left_out, ranges[i])) continue;
        ranges_add(&channel->left_out, ranges[i]);
        if (!saved) saved = json_array();
        json_array_append_new(saved, json_pack("[ff]", ranges[i].start, ranges[i].end));
    }
    return saved;
}

void channel_add_left_out(const Channel *channel, Buffer *ranges)
{
    size_t count = 0;
    const asr_range *own = channel->job ? asr_job_left_out(channel->job, &count) : NULL;
    for (size_t i = 0; i < count; i++) ranges_add(ranges, own[i]);
    for (size_t i = 0; i < ranges_count(&channel->left_out); i++)
        ranges_add(ranges, ((const asr_range *)channel->left_out.data)[i]);
}

static void restore_drafts(Channel *channel)
{
    for (const Segment *draft = channel->queue.first; draft; draft = draft->next)
        channel->out_of_memory |=
            asr_job_restore_draft(channel->job, &draft->public, NULL) != ASR_OK;
    segments_free(&channel->queue);
}

void channel_resume(Channel *channel, const json_t *checkpoints)
{
    for (size_t i = 0; !channel->end && i < json_array_size(checkpoints); i++) {
        json_t *entry = json_array_get(checkpoints, i), *segments = NULL, *end = NULL;
        const char *version = NULL;
        json_int_t number = 0, first = 0;
        double position = 0;
        /* One that follows a lost one is of no use. */
        if (json_unpack(entry, "{ss sI sI sF so s?o}", "version", &version, "channel", &number,
                        "first", &first, "position", &position, "segments", &segments, "end",
                        &end) != 0 ||
            strcmp(version, ASR_VERSION) != 0 || number != channel->number ||
            (size_t)first != channel->count || !enqueue_saved(channel, segments))
            continue;
        restore_left_out(channel, json_object_get(entry, "left_out"));
        channel->resumed = position;
        channel->end = json_incref(end);
    }
    if (channel_labels_speakers(channel)) restore_drafts(channel);
    if (channel->end) {
        asr_job_free(channel->job);
        channel->job = NULL;
    } else if (channel->resumed > 0) {
        asr_job_resume(channel->job, channel->resumed);
    }
}

/* NULL if memory runs out. */
static json_t *save_all(const SegmentQueue *segments)
{
    json_t *saved = json_array();
    for (const Segment *segment = segments->first; segment; segment = segment->next) {
        if (json_array_append_new(saved, segment_save(&segment->public)) == 0) continue;
        json_decref(saved);
        return NULL;
    }
    return saved;
}

/* A recording that broke off was cut into other windows than it would be when whole. */
static void save(Channel *channel, const SegmentQueue *segments)
{
    const asr_job *job = channel->job;
    bool running = asr_job_running(job);
    if (!channel->save || asr_job_status(job, NULL) != ASR_OK || channel->out_of_memory ||
        (running ? !segments->first : channel_labels_speakers(channel)))
        return;
    json_t *end = running ? NULL
                          : json_pack("{sf ss* ss ss*}", "duration", asr_job_duration(job),
                                      "language", asr_job_language_name(job), "task",
                                      asr_job_task(job), "model", asr_job_model(job));
    json_t *entry =
        json_pack("{ss si sI sf so so* so*}", "version", ASR_VERSION, "channel", channel->number,
                  "first", (json_int_t)channel->count, "position", asr_job_position(job),
                  "segments", save_all(segments), "end", end, "left_out", save_left_out(channel));
    char *line = entry ? json_dumps(entry, JSON_COMPACT) : NULL;
    if (line) channel->save(channel->user, line, !running);
    free(line);
    json_decref(entry);
    if (!running) channel->save = NULL;
}

/* Returns how many there were. */
static size_t poll_all(Channel *channel, const asr_segment *(*poll)(asr_job *), SegmentQueue *queue)
{
    Error ignored;
    size_t count = 0;
    for (const asr_segment *segment; (segment = poll(channel->job)); count++) {
        Segment *copy = segment_copy(segment, &ignored);
        if (copy) segments_push(queue, copy);
        channel->out_of_memory |= !copy;
    }
    return count;
}

void channel_collect(Channel *channel)
{
    if (!channel->job) return;
    bool has_drafts = channel_labels_speakers(channel);
    SegmentQueue segments = {0};
    size_t count = poll_all(channel, has_drafts ? asr_job_poll_draft : asr_job_poll, &segments);
    save(channel, &segments);
    channel->count += count;
    if (has_drafts) {
        segments_free(&segments);
        poll_all(channel, asr_job_poll, &segments);
    }
    segments_append(&channel->queue, &segments);
}

Segment *channel_take(Channel *channel)
{
    segment_free(channel->current);
    channel->current = channel->out_of_memory ? NULL : segments_pop(&channel->queue);
    return channel->current;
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

const char *channel_model(const Channel *channel)
{
    return channel->job ? asr_job_model(channel->job)
                        : json_string_value(json_object_get(channel->end, "model"));
}

const char *channel_task(const Channel *channel)
{
    return channel->job ? asr_job_task(channel->job)
                        : json_string_value(json_object_get(channel->end, "task"));
}

bool channel_labels_speakers(const Channel *channel)
{
    return channel->job && asr_job_labels_speakers(channel->job);
}

const asr_turn *channel_turns(const Channel *channel, size_t *count)
{
    *count = 0;
    return channel->job ? asr_job_turns(channel->job, count) : NULL;
}

void channel_free(Channel *channel)
{
    asr_job_free(channel->job);
    json_decref(channel->end);
    segments_free(&channel->queue);
    segment_free(channel->current);
    buffer_free(&channel->left_out);
}
