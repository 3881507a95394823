#include "cli/task.h"

#include <math.h>
#include <stdlib.h>

static bool add_part(Task *task, const Destination *destination, size_t format, Error *error)
{
    const Input *input = task->input;
    size_t part = task->count++;
    task->parts[part].transcript = (Transcript){.format = destination->formats[format],
                                                .audio = input->audio,
                                                .id = input->row ? input->row->id : NULL};
    if (!destination->is_folder) return true;
    char *path = destination_path(destination, input, format, error);
    bool ok = path && output_open(&task->parts[part].output, path, error);
    free(path);
    return ok;
}

Task *task_create(const Plan *plan, size_t index, Error *error)
{
    const Destination *destination = plan->destination;
    Task *task =
        allocate(1, sizeof *task + destination->format_count * sizeof task->parts[0], error);
    if (!task) return NULL;
    task->input = &plan->inputs->items[index];
    for (size_t format = 0; format < destination->format_count; format++) {
        if (!(plan->wanted[index] & 1U << format)) continue;
        if (!add_part(task, destination, format, error)) {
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

static bool apply_row(asr_options *options, const Utterance *row, bool language_given, Error *error)
{
    if (row->start > 0 && !set_seconds(options, "start", row->start, error)) return false;
    if (!isnan(row->end) && !set_seconds(options, "end", row->end, error)) return false;
    return language_given || !row->language ||
           asr_options_set(options, "language", row->language, error) == ASR_OK;
}

bool task_submit(Task *task, asr_recognizer *recognizer, const JobOptions *options, Error *error)
{
    const Input *input = task->input;
    asr_options *own = NULL;
    bool ok = asr_options_copy(options->options, &own, error) == ASR_OK &&
              (!input->row || apply_row(own, input->row, options->language_given, error)) &&
              asr_job_submit_file(recognizer, own, input->audio, &task->job, error) == ASR_OK;
    asr_options_free(own);
    return ok;
}

void task_poll(Task *task)
{
    for (const asr_segment *segment; (segment = asr_job_poll(task->job));) {
        for (size_t i = 0; i < task->count; i++)
            transcript_add(&task->parts[i].transcript, segment);
    }
}

void task_end(Task *task, const Error *fault, bool always_write)
{
    Ending ending = {.fault = fault ? fault->message : NULL};
    if (task->job) {
        ending.task = asr_job_task(task->job);
        ending.language = asr_job_language_name(task->job);
        ending.duration = asr_job_duration(task->job);
        task->seconds = fault ? asr_job_position(task->job) : ending.duration;
    }
    for (size_t i = 0; i < task->count; i++) {
        Transcript *transcript = &task->parts[i].transcript;
        if (!fault || always_write || transcript->segment_count)
            transcript_end(transcript, &ending);
    }
    task->complete = !fault;
    asr_job_free(task->job);
    task->job = NULL;
}

void task_locate(const Task *task, Error *error)
{
    const Utterance *row = task->input->row;
    if (row) error_prefix(error, "%s:%zu", row->file, row->line);
}

void task_free(Task *task)
{
    asr_job_free(task->job);
    for (size_t i = 0; i < task->count; i++) {
        transcript_free(&task->parts[i].transcript);
        output_free(&task->parts[i].output);
    }
    free(task);
}
