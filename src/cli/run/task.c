#include "cli/run/task.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "cli/console/progress_bar.h"
#include "cli/files/fingerprint.h"
#include "cli/process/interrupt.h"
#include "comm/comm.h"
#include "data/corpus/excerpt.h"

static bool add_part(Task *task, size_t format, Error *error)
{
    const Destination *destination = task->plan->destination;
    const Input *input = task->input;
    size_t part = task->count++;
    task->parts[part].format = destination->formats[format];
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

static const char *id_of(const Task *task)
{
    return task->input->row ? task->input->row->id : NULL;
}

/* Only the rows of a shared output wait for others once they have ended. A signal also reaches
 * ffmpeg, whose early end may look like a proper one. */
static void save_checkpoint(void *user, const char *checkpoint, bool is_last)
{
    const Task *task = user;
    const Journal *shared = task->options->journal;
    if (!is_last || (shared && task->input->row && !interrupt_requested()))
        journal_append(shared ? shared : &task->journal, task->key, checkpoint);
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
    task->key = fingerprint_text(key, id_of(task));
    PathList earlier = journal_read(shared ? shared : &task->journal, task->key);
    double done = asr_recording_resume(task->recording, (const char *const *)earlier.items,
                                       earlier.count, save_checkpoint, task);
    path_list_free(&earlier);
    if (done > 0)
        report_notice("%s: going on after the first %s", input->audio, clock_text(done).text);
}

size_t task_job_count(const Task *task)
{
    int channels = asr_recording_channels(task->recording);
    return channels ? (size_t)channels : 1;
}

static const char *notice_of(const Task *task, size_t job)
{
    return asr_job_notice(asr_recording_job(task->recording, (int)job));
}

/* The rows of a manifest may be a thousand parts of one recording. */
static void report_choices(const Task *task)
{
    static uint64_t last;
    const char *first = notice_of(task, 0);
    uint64_t hash = fingerprint_text(0, task->input->audio);
    for (size_t i = 0; i < task_job_count(task); i++)
        hash = fingerprint_text(hash, notice_of(task, i));
    for (size_t i = 0; hash != last && i < task_job_count(task); i++) {
        const char *notice = notice_of(task, i);
        if (notice && !(i && first && strcmp(notice, first) == 0))
            report_notice("%s: %s", task->input->audio, notice);
    }
    last = hash;
}

static bool submit_recording(Task *task, asr_recognizer *recognizer, asr_options *own, Error *error)
{
    const JobOptions *options = task->options;
    const char *audio = task->input->audio, *speakers = options->channel_speakers;
    if (!options->separate_channels)
        return asr_recording_submit(recognizer, own, audio, &task->recording, error) == ASR_OK;
    return (!speakers || asr_options_set(own, "speakers", speakers, error) == ASR_OK) &&
           asr_recording_submit_channels(recognizer, own, audio, options->channel_names,
                                         &task->recording, error) == ASR_OK;
}

bool task_submit(Task *task, asr_recognizer *recognizer, Error *error)
{
    const JobOptions *options = task->options;
    const Utterance *row = task->input->row;
    const char *language = row && !options->language_given ? row->language : NULL;
    asr_options *own = NULL;
    bool ok =
        asr_options_copy(options->options, &own, error) == ASR_OK &&
        (!row || (excerpt_check(row, error) && apply_span(own, row, error) &&
                  (!row->track || asr_options_set(own, "track", row->track, error) == ASR_OK) &&
                  apply_channel(own, options, row->channel, error))) &&
        (!language || apply_language(own, recognizer, language, error)) &&
        (!options->script || asr_transcript_create(0, &task->heard, error) == ASR_OK) &&
        submit_recording(task, recognizer, own, error);
    asr_options_free(own);
    if (!ok) return false;
    report_choices(task);
    resume(task);
    return true;
}

static void fail_parts(Task *task)
{
    for (size_t i = 0; i < task->count; i++) task->parts[i].text.failed = true;
}

/* Made when it is first needed, since the channels are known by then. NULL after a failure. */
static asr_writer *writer_of(Task *task, size_t part)
{
    asr_writer **writer = &task->parts[part].writer;
    Buffer *text = &task->parts[part].text;
    int channels = task->recording ? asr_recording_channels(task->recording) : 0;
    if (!*writer && !text->failed)
        text->failed =
            asr_writer_create(task->parts[part].format, task->plan->destination->layout,
                              task->input->audio, id_of(task), channels, writer, NULL) != ASR_OK;
    return *writer;
}

static void take_text(Task *task, size_t part)
{
    const char *bytes = NULL;
    size_t size = 0;
    Buffer *text = &task->parts[part].text;
    text->failed |= asr_writer_take(task->parts[part].writer, &bytes, &size, NULL) != ASR_OK;
    buffer_append(text, bytes, size);
}

void task_poll(Task *task)
{
    for (const asr_segment *segment; (segment = asr_recording_poll(task->recording));) {
        task->has_text = true;
        if (task->heard && asr_transcript_add(task->heard, segment, NULL) != ASR_OK)
            fail_parts(task);
        for (size_t i = 0; !task->heard && i < task->count; i++) {
            if (!writer_of(task, i)) continue;
            asr_writer_add(task->parts[i].writer, segment);
            take_text(task, i);
        }
    }
}

static void write_aligned(Task *task, const asr_summary *summary, const char *fault)
{
    asr_transcript *aligned = NULL;
    bool ok = asr_transcript_end(task->heard, summary, fault, NULL) == ASR_OK &&
              asr_transcript_set_source(task->heard, task->input->audio, NULL, NULL) == ASR_OK &&
              asr_script_align(task->options->script, task->heard, &aligned, NULL) == ASR_OK;
    for (size_t i = 0; ok && i < task->count; i++) {
        char *bytes = NULL;
        size_t size = 0;
        ok = asr_transcript_write(aligned, task->parts[i].format, task->plan->destination->layout,
                                  &bytes, &size, NULL) == ASR_OK;
        if (ok) buffer_append(&task->parts[i].text, bytes, size);
        free(bytes);
    }
    if (!ok) fail_parts(task);
    task->has_text = aligned && asr_transcript_next(aligned, NULL);
    asr_transcript_free(aligned);
}

static void end_writers(Task *task, const asr_summary *summary, const Error *fault)
{
    for (size_t i = 0; i < task->count; i++) {
        asr_writer *writer = writer_of(task, i);
        if (!writer) continue;
        if (task->is_resumable && fault && fault->status == ASR_ERROR_CANCELLED)
            asr_writer_will_resume(writer);
        asr_writer_end(writer, summary, fault ? fault->message : NULL);
        take_text(task, i);
    }
}

static LeftOutNote note_left_out(const asr_summary *summary)
{
    LeftOutNote note = {.count = summary->left_out_count};
    for (size_t i = 0; i < note.count; i++) {
        note.seconds += summary->left_out[i].end - summary->left_out[i].start;
        if (i < COUNT_OF(note.first)) note.first[i] = summary->left_out[i];
    }
    return note;
}

void task_end(Task *task, const Error *fault, bool always_write)
{
    const asr_summary *summary = NULL;
    if (task->recording) {
        asr_recording_give_up(task->recording);
        task_poll(task);
        summary = asr_recording_summary(task->recording);
        /* An aligned text is whole, whatever was recognised. */
        if (!task->heard) task->left_out = note_left_out(summary);
        task->seconds = fault ? asr_recording_position(task->recording) : summary->duration;
    }
    if (task->heard && (!fault || task->has_text)) {
        write_aligned(task, summary, fault ? fault->message : NULL);
    } else if (!fault || task->has_text || always_write) {
        end_writers(task, summary, fault);
    }
    task->complete = !fault;
    task->damaged = fault && fault->status == ASR_ERROR_FORMAT;
    task->silent = !fault && !task->has_text;
    asr_recording_free(task->recording);
    task->recording = NULL;
}

void task_locate(const Task *task, Error *error)
{
    const Utterance *row = task->input->row;
    if (row) error_prefix(error, "%s:%zu", row->file, row->line);
}

void task_free(Task *task)
{
    asr_recording_free(task->recording);
    asr_transcript_free(task->heard);
    for (size_t i = 0; i < task->count; i++) {
        asr_writer_free(task->parts[i].writer);
        buffer_free(&task->parts[i].text);
        output_free(&task->parts[i].output);
    }
    journal_free(&task->journal);
    free(task);
}
