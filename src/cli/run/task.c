#include "cli/run/task.h"

#include <math.h>
#include <stdlib.h>

#include "align/align.h"
#include "base/random.h"
#include "cli/console/progress_bar.h"
#include "cli/files/fingerprint.h"
#include "comm/comm.h"
#include "data/corpus/excerpt.h"
#include "diarize/label.h"

static bool add_part(Task *task, size_t format, Error *error)
{
    const Destination *destination = task->plan->destination;
    const Input *input = task->input;
    size_t part = task->count++;
    task->parts[part].writer = (TranscriptWriter){.format = destination->formats[format],
                                                  .audio = input->audio,
                                                  .id = input->row ? input->row->id : NULL,
                                                  .layout = destination->layout};
    task->parts[part].writer.layout.keeps_segments = task->options->reference != NULL;
    if (!destination->is_folder) return true;
    char *path = destination_path(destination, input, format, error);
    Output *output = &task->parts[part].output;
    bool ok = path && output_open(output, path, error);
    if (ok && comm_leads())
        output->how = (Replacement){destination->force, plan_provenance(task->plan, input, format)};
    if (ok && !part) journal_open(&task->journal, path, path_stem_length(path));
    free(path);
    return ok;
}

Task *task_create(const Plan *plan, size_t index, const JobOptions *options, Error *error)
{
    const Destination *destination = plan->destination;
    Task *task =
        allocate(1, sizeof *task + destination->format_count * sizeof task->parts[0], error);
    if (!task) return NULL;
    task->plan = plan;
    task->input = &plan->inputs->items[index];
    task->options = options;
    for (size_t format = 0; format < destination->format_count; format++) {
        if (!plan_wants_output(plan, index, format)) continue;
        if (!add_part(task, format, error)) {
            task_free(task);
            return NULL;
        }
    }
    return task;
}

static bool set_seconds(asr_options *options, const char *name, double seconds, Error *error)
{
    char text[32];
    snprintf(text, sizeof text, "%.15g", seconds);
    return asr_options_set(options, name, text, error) == ASR_OK;
}

static bool apply_span(asr_options *options, const Utterance *row, Error *error)
{
    return (row->start <= 0 || set_seconds(options, "start", row->start, error)) &&
           (isnan(row->end) || set_seconds(options, "end", row->end, error));
}

static bool apply_channel(asr_options *options, const JobOptions *job, int channel, Error *error)
{
    if (channel <= 0) return true;
    if (job->separate_channels || job->channel_given) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "the row has its own 'channel'; remove that column, or leave out %s",
                    job->separate_channels ? "--channels separate" : "--channel");
    }
    char text[16];
    snprintf(text, sizeof text, "%d", channel);
    return asr_options_set(options, "channel", text, error) == ASR_OK;
}

/* The empty job shows whether the model knows the language. */
static bool apply_language(asr_options *options, asr_recognizer *recognizer, const char *language,
                           Error *error)
{
    Error cause;
    asr_job *trial = NULL;
    bool ok = asr_options_set(options, "language", language, &cause) == ASR_OK &&
              asr_job_submit(recognizer, options, &trial, &cause) == ASR_OK;
    asr_job_free(trial);
    return ok || FAIL(error, cause.status, "%s (-l auto overrides the manifest's language column)",
                      cause.message);
}

static void resume(Task *task)
{
    const Input *input = task->input;
    const Journal *shared = task->options->journal;
    uint64_t stamp = shared || task->journal.path ? fingerprint_stamp(input->audio) : 0;
    if (!stamp) return;
    task->is_resumable = true;
    uint64_t key = random_mix(random_mix(plan_options(task->plan, input), stamp),
                              destination_needs_word_times(task->plan->destination));
    key =
        fingerprint_text(fingerprint_text(key, asr_version()), input->row ? input->row->id : NULL);
    double done =
        channels_resume(task->jobs, shared ? shared : &task->journal, key, shared && input->row);
    if (done > 0)
        report_notice("%s: going on after the first %s", input->audio, clock_text(done).text);
}

/* The rows of a manifest may be a thousand parts of one recording. */
static void report_choices(const Task *task)
{
    static uint64_t last;
    const Channels *jobs = task->jobs;
    const char *first = asr_job_notice(jobs->items[0].channel.job);
    uint64_t hash = fingerprint_text(0, task->input->audio);
    for (int i = 0; i < jobs->count; i++)
        hash = fingerprint_text(hash, asr_job_notice(jobs->items[i].channel.job));
    for (int i = 0; hash != last && i < jobs->count; i++) {
        const char *notice = asr_job_notice(jobs->items[i].channel.job);
        if (notice && !(i && first && strcmp(notice, first) == 0))
            report_notice("%s: %s", task->input->audio, notice);
    }
    last = hash;
}

bool task_submit(Task *task, asr_recognizer *recognizer, Error *error)
{
    const JobOptions *options = task->options;
    const Utterance *row = task->input->row;
    const char *language = row && !options->language_given ? row->language : NULL;
    asr_options *own = NULL;
    if (asr_options_copy(options->options, &own, error) == ASR_OK &&
        (!row || (excerpt_check(row, error) && apply_span(own, row, error) &&
                  (!row->track || asr_options_set(own, "track", row->track, error) == ASR_OK) &&
                  apply_channel(own, options, row->channel, error))) &&
        (!language || apply_language(own, recognizer, language, error))) {
        task->jobs =
            channels_submit(recognizer, own, task->input->audio, options->separate_channels, error);
    }
    asr_options_free(own);
    if (!task->jobs || !channel_speakers_fit(options->channel_speakers, task->input->audio,
                                             task->jobs->count, error))
        return false;
    for (size_t i = 0; options->separate_channels && i < task->count; i++)
        task->parts[i].writer.channel_count = task->jobs->count;
    report_choices(task);
    resume(task);
    return true;
}

static void render(Task *task, const asr_segment *segment, int channel)
{
    asr_segment named = *segment;
    ChannelName name = {""};
    if (channel) name = channel_speaker(task->options->channel_speakers, channel, segment->speaker);
    if (*name.text) named.speaker = name.text;
    for (size_t i = 0; i < task->count; i++) writer_add(&task->parts[i].writer, &named, channel);
}

static void take_segments(Task *task, bool give_up)
{
    int channel = 0;
    for (const asr_segment *segment; (segment = channels_poll(task->jobs, give_up, &channel));) {
        if (task->options->reference) {
            reference_add_hypothesis(task->options->reference, segment);
        } else {
            render(task, segment, task->options->separate_channels ? channel : 0);
        }
    }
}

void task_poll(Task *task)
{
    take_segments(task, false);
}

static void write_aligned(Task *task, Reference *reference, const TranscriptSummary *summary)
{
    Error ignored;
    Transcript transcript = {0};
    bool labels = channel_labels_speakers(&task->jobs->items[0].channel);
    bool ok = align_transcript(reference, summary, &transcript, &ignored) &&
              (!labels || label_by_turns(&transcript, &ignored));
    for (size_t i = 0; i < task->count; i++) {
        TranscriptWriter *writer = &task->parts[i].writer;
        writer->out.failed |= !ok;
        if (ok && labels) writer_write(writer, &transcript);
        if (ok && !labels) align_write(reference, &transcript, writer);
    }
    transcript_free(&transcript);
}

static void end_writers(Task *task, const TranscriptSummary *summary, bool even_if_empty)
{
    for (size_t i = 0; i < task->count; i++) {
        TranscriptWriter *writer = &task->parts[i].writer;
        if (even_if_empty || writer->segment_count) writer_end(writer, summary);
    }
}

static void note_left_out(Task *task, Buffer *ranges, TranscriptSummary *summary)
{
    for (int i = 0; i < task->jobs->count; i++)
        channel_add_left_out(&task->jobs->items[i].channel, ranges);
    summary->left_out = (const asr_range *)ranges->data;
    summary->left_out_count = task->left_out.count = ranges->size / sizeof(asr_range);
    for (size_t i = 0; i < summary->left_out_count; i++) {
        task->left_out.seconds += summary->left_out[i].end - summary->left_out[i].start;
        if (i < COUNT_OF(task->left_out.first)) task->left_out.first[i] = summary->left_out[i];
    }
}

void task_end(Task *task, const Error *fault, bool always_write)
{
    TranscriptSummary summary = {.fault = fault ? fault->message : NULL};
    Buffer left_out = {0};
    if (task->jobs) {
        take_segments(task, true);
        note_left_out(task, &left_out, &summary);
        /* An aligned text is whole, whatever was recognised. */
        if (task->options->reference) task->left_out = (LeftOutNote){0};
        if (!task->options->separate_channels)
            summary.turns = channel_turns(&task->jobs->items[0].channel, &summary.turn_count);
        summary.task = channel_task(&task->jobs->items[0].channel);
        summary.model = channel_model(&task->jobs->items[0].channel);
        summary.language = channels_language_name(task->jobs);
        summary.duration = channels_duration(task->jobs);
        task->seconds = fault ? channels_position(task->jobs) : summary.duration;
    }
    Reference *reference = task->jobs ? task->options->reference : NULL;
    if (reference && (!fault || reference->heard.count)) {
        write_aligned(task, reference, &summary);
    } else {
        for (size_t i = 0; i < task->count; i++)
            task->parts[i].writer.will_resume =
                task->is_resumable && fault && fault->status == ASR_ERROR_CANCELLED;
        end_writers(task, &summary, !fault || always_write);
    }
    buffer_free(&left_out);
    task->complete = !fault;
    task->damaged = fault && fault->status == ASR_ERROR_FORMAT;
    task->silent = !fault && !task->parts[0].writer.segment_count;
    channels_free(task->jobs);
    task->jobs = NULL;
}

void task_locate(const Task *task, Error *error)
{
    const Utterance *row = task->input->row;
    if (row) error_prefix(error, "%s:%zu", row->file, row->line);
}

void task_free(Task *task)
{
    channels_free(task->jobs);
    for (size_t i = 0; i < task->count; i++) {
        writer_free(&task->parts[i].writer);
        output_free(&task->parts[i].output);
    }
    journal_free(&task->journal);
    free(task);
}
