#include "cli/run/plan.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "cli/files/fingerprint.h"
#include "cli/files/output.h"
#include "cli/process/interrupt.h"

typedef struct {
    char *path;
    const Input *input;
} OutputName;

static int compare_names(const void *first, const void *second)
{
    const OutputName *a = first, *b = second;
    int order = strcmp(a->path, b->path);
    return order ? order : (a->input > b->input) - (a->input < b->input);
}

static const char *label_of(const Input *input)
{
    return input->row ? input->row->id : input->audio;
}

/* Outputs differ only by extension from one format to the next, so the first speaks for all. */
static bool refuse_shared_outputs(const Plan *plan, Error *error)
{
    size_t count = plan->inputs->count;
    OutputName *names = allocate(count, sizeof *names, error);
    if (!names) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const Input *input = &plan->inputs->items[i];
        names[i] = (OutputName){destination_path(plan->destination, input, 0, error), input};
        ok = names[i].path != NULL;
    }
    if (ok) qsort(names, count, sizeof *names, compare_names);
    for (size_t i = 1; ok && i < count; i++) {
        ok = strcmp(names[i - 1].path, names[i].path) != 0 ||
             FAIL(error, ASR_ERROR_USAGE,
                  "%s and %s would both be written to %s; rename one, or give each its own -o",
                  label_of(names[i - 1].input), label_of(names[i].input), names[i].path);
    }
    for (size_t i = 0; i < count; i++) free(names[i].path);
    free(names);
    return ok;
}

uint64_t plan_options(const Plan *plan, const Input *input)
{
    const Utterance *row = input->row;
    if (!row) return plan->options;
    const double span[] = {row->start > 0 ? row->start : 0, isnan(row->end) ? -1 : row->end,
                           row->channel};
    uint64_t hash = fingerprint_bytes(plan->options, span, sizeof span);
    return fingerprint_text(fingerprint_text(hash, row->language), row->track);
}

static uint64_t options_of_output(const Plan *plan, const Input *input, size_t format)
{
    const Destination *destination = plan->destination;
    uint64_t options =
        fingerprint_text(plan_options(plan, input), destination->formats[format]->name);
    /* A default adds nothing, so that a new option does not have finished outputs redone. */
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_layout_option_at(i)); i++) {
        double value = asr_layout_get(destination->layout, option->name);
        if (asr_format_heeds(destination->formats[format], option->name) &&
            value != asr_layout_get(NULL, option->name))
            options =
                fingerprint_bytes(fingerprint_text(options, option->name), &value, sizeof value);
    }
    return options;
}

Provenance plan_provenance(const Plan *plan, const Input *input, size_t format)
{
    return (Provenance){.place = fingerprint_place(input->audio),
                        .stamp = fingerprint_stamp(input->audio),
                        .content = fingerprint_content(input->audio),
                        .options = options_of_output(plan, input, format)};
}

typedef enum { OUTPUT_DONE, OUTPUT_WANTED, OUTPUT_OF_ANOTHER } OutputState;

static bool is_newer(const char *input, const struct stat *output)
{
    struct stat status;
    if (strcmp(input, "-") == 0) return true;
    if (stat(input, &status) != 0) return false;
    return !S_ISREG(status.st_mode) || status.st_mtim.tv_sec > output->st_mtim.tv_sec ||
           (status.st_mtim.tv_sec == output->st_mtim.tv_sec &&
            status.st_mtim.tv_nsec > output->st_mtim.tv_nsec);
}

static OutputState judge(const Plan *plan, const Input *input, size_t format, const char *path)
{
    struct stat status;
    if (plan->destination->force || stat(path, &status) != 0 || S_ISDIR(status.st_mode))
        return OUTPUT_WANTED;
    Provenance made;
    if (!provenance_load(path, &made)) {
        /* A manifest is newer whenever a row is added, which says nothing of the others. */
        bool has_new_text = plan->text && !input->row && is_newer(plan->text, &status);
        return has_new_text || is_newer(input->audio, &status) ? OUTPUT_WANTED : OUTPUT_DONE;
    }
    /* A recording may have been put away once it was transcribed. */
    uint64_t stamp = fingerprint_stamp(input->audio);
    bool same_place = made.place == fingerprint_place(input->audio);
    bool same_input = stamp
                          ? stamp == made.stamp ||
                                (made.content && made.content == fingerprint_content(input->audio))
                          : made.stamp && same_place && !path_exists(input->audio);
    if (same_input)
        return made.options == options_of_output(plan, input, format) ? OUTPUT_DONE : OUTPUT_WANTED;
    return same_place || !stamp ? OUTPUT_WANTED : OUTPUT_OF_ANOTHER;
}

static bool may_replace(const Input *input, const char *path, OutputState state, Error *fault)
{
    if (state != OUTPUT_OF_ANOTHER) return replace_check(path, fault);
    return FAIL(fault, ASR_ERROR_FILE,
                "%s: %s is the transcript of another recording; rename one of them, change -o, or "
                "replace it with --force",
                label_of(input), path);
}

bool plan_wants_output(const Plan *plan, size_t input, size_t format)
{
    return plan->wanted[input * plan->destination->format_count + format];
}

bool plan_wants_input(const Plan *plan, size_t input)
{
    for (size_t format = 0; format < plan->destination->format_count; format++) {
        if (plan_wants_output(plan, input, format)) return true;
    }
    return false;
}

static bool choose_outputs(Plan *plan, size_t index, Error *error)
{
    const Input *input = &plan->inputs->items[index];
    size_t format_count = plan->destination->format_count;
    bool *wanted = &plan->wanted[index * format_count];
    bool ok = true, refused = false;
    for (size_t format = 0; ok && !refused && format < format_count; format++) {
        char *path = destination_path(plan->destination, input, format, error);
        if (!path) return false;
        OutputState state = judge(plan, input, format, path);
        Error fault;
        ok = !interrupt_requested() || FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        if (ok && state != OUTPUT_DONE) {
            refused = !may_replace(input, path, state, &fault);
            if (refused) report_error(&fault);
            ok = targets_add(&plan->targets, path, error);
            wanted[format] = true;
        }
        free(path);
    }
    plan->refused += refused;
    plan->kept += !plan_wants_input(plan, index);
    if (refused) memset(wanted, 0, format_count * sizeof *wanted);
    return ok;
}

static bool spare_inputs(const Plan *plan, const Arguments *arguments, Error *error)
{
    bool ok = targets_spare(&plan->targets, plan->text, error) &&
              targets_spare_options(&plan->targets, arguments, error);
    for (size_t i = 0; ok && i < plan->inputs->count; i++)
        ok = targets_spare(&plan->targets, plan->inputs->items[i].audio, error);
    return ok;
}

bool plan_make(Plan *plan, const Arguments *arguments, Error *error)
{
    const Destination *destination = plan->destination;
    size_t count = plan->inputs->count;
    plan->wanted = allocate(count, destination->format_count * sizeof *plan->wanted, error);
    if (!plan->wanted) return false;
    if (destination->is_folder || !output_names_stream(destination->path))
        plan->options = random_mix(fingerprint_options(arguments), plan->choices);
    bool ok = true;
    if (destination->is_folder) {
        ok = refuse_shared_outputs(plan, error);
        for (size_t i = 0; ok && i < count; i++) ok = choose_outputs(plan, i, error);
    } else {
        for (size_t i = 0; i < count; i++) plan->wanted[i] = true;
        ok = targets_add(&plan->targets, destination->path, error);
    }
    return ok && spare_inputs(plan, arguments, error);
}

void plan_free(Plan *plan)
{
    file_set_free(&plan->targets);
    free(plan->wanted);
    *plan = (Plan){0};
}
