#include "cli/plan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/output.h"

_Static_assert(FORMAT_COUNT <= 8, "each format needs a bit of Plan.wanted");

typedef struct {
    char *path;
    const Input *input;
} Claim;

static int compare_claims(const void *first, const void *second)
{
    const Claim *a = first, *b = second;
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
    Claim *claims = allocate(count, sizeof *claims, error);
    if (!claims) return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        const Input *input = &plan->inputs->items[i];
        claims[i] = (Claim){destination_path(plan->destination, input, 0, error), input};
        ok = claims[i].path != NULL;
    }
    if (ok) qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t i = 1; ok && i < count; i++) {
        ok = strcmp(claims[i - 1].path, claims[i].path) != 0 ||
             FAIL(error, ASR_ERROR_USAGE,
                  "%s and %s would both be written to %s; rename one, or give each its own -o",
                  label_of(claims[i - 1].input), label_of(claims[i].input), claims[i].path);
    }
    for (size_t i = 0; i < count; i++) free(claims[i].path);
    free(claims);
    return ok;
}

static bool note_if_present(FileSet *replaced, const char *path, Error *error)
{
    struct stat status;
    return stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
           file_set_add(replaced, &status, error);
}

/* Notes the files that writing an output could replace or remove. */
static bool note_output(FileSet *replaced, const char *path, Error *error)
{
    char *partial = text_format(error, "%s" PARTIAL_SUFFIX, path);
    bool ok = partial && note_if_present(replaced, path, error) &&
              note_if_present(replaced, partial, error);
    free(partial);
    return ok;
}

static bool choose_outputs(Plan *plan, size_t index, bool force, FileSet *replaced, Error *error)
{
    for (size_t format = 0; format < plan->destination->format_count; format++) {
        char *path =
            destination_path(plan->destination, &plan->inputs->items[index], format, error);
        if (!path) return false;
        bool wanted = force || !path_exists(path) || path_is_folder(path);
        bool ok = !wanted || note_output(replaced, path, error);
        free(path);
        if (!ok) return false;
        if (wanted) plan->wanted[index] |= 1U << format;
    }
    if (!plan->wanted[index]) plan->kept++;
    return true;
}

static bool spare(const FileSet *replaced, const char *input, Error *error)
{
    struct stat status;
    bool is_stdin = strcmp(input, "-") == 0;
    if ((is_stdin ? fstat(STDIN_FILENO, &status) : stat(input, &status)) != 0) return true;
    return !file_set_has(replaced, &status) ||
           FAIL(error, ASR_ERROR_USAGE, "%s: an output would overwrite this input; change -o",
                is_stdin ? "standard input" : input);
}

bool plan_spare_input(const char *output, const char *input, Error *error)
{
    FileSet replaced = {0};
    bool ok = output_names_stream(output) ||
              (note_output(&replaced, output, error) && spare(&replaced, input, error));
    file_set_free(&replaced);
    return ok;
}

static bool spare_manifest(const FileSet *replaced, const char *manifest, Error *error)
{
    static const char *const kaldi_files[] = {"wav.scp", "segments", "text", "utt2spk"};
    bool ok = spare(replaced, manifest, error);
    for (size_t i = 0; ok && i < COUNT_OF(kaldi_files); i++) {
        char *path =
            text_format(error, "%s%s%s", manifest, path_separator(manifest), kaldi_files[i]);
        ok = path && spare(replaced, path, error);
        free(path);
    }
    return ok;
}

static bool spare_inputs(const FileSet *replaced, const Inputs *inputs, const char *manifest,
                         Error *error)
{
    if (!replaced->tree) return true;
    bool ok = !manifest || spare_manifest(replaced, manifest, error);
    for (size_t i = 0; ok && i < inputs->count; i++) {
        ok = spare(replaced, inputs->items[i].audio, error);
    }
    return ok;
}

bool plan_make(const Inputs *inputs, const Destination *destination, const char *manifest,
               bool force, Plan *plan, Error *error)
{
    *plan = (Plan){inputs, destination, .wanted = allocate(inputs->count, 1, error)};
    if (!plan->wanted) return false;
    FileSet replaced = {0};
    bool ok = true;
    if (destination->is_folder) {
        ok = refuse_shared_outputs(plan, error);
        for (size_t i = 0; ok && i < inputs->count; i++) {
            ok = choose_outputs(plan, i, force, &replaced, error);
        }
    } else {
        memset(plan->wanted, 1, inputs->count);
        ok =
            strcmp(destination->path, "-") == 0 || note_output(&replaced, destination->path, error);
    }
    ok = ok && spare_inputs(&replaced, inputs, manifest, error);
    file_set_free(&replaced);
    return ok;
}

void plan_free(Plan *plan)
{
    free(plan->wanted);
    *plan = (Plan){0};
}
