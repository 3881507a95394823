#include "cli/run/inputs.h"

#include <stdlib.h>
#include <string.h>

#include "cli/command.h"
#include "data/corpus/excerpt.h"
#include "data/folders/recordings.h"

static void avoid_clash(Input *input, const Input *other)
{
    bool other_has_extension = other->name[path_recording_stem_length(other->name)];
    if (!path_names_recording(input->name) || !other_has_extension)
        input->stem_length = strlen(input->name);
}

/* talk.bak beside talk.wav keeps its extension. Such names lie together when they are sorted. */
static void find_stem(Inputs *inputs, Input *input)
{
    size_t stem = input->stem_length = path_recording_stem_length(input->name);
    for (size_t i = inputs->count; i-- && !strncmp(inputs->items[i].name, input->name, stem);) {
        Input *other = &inputs->items[i];
        if (path_recording_stem_length(other->name) != stem) continue;
        avoid_clash(input, other);
        avoid_clash(other, input);
    }
}

static bool add(Inputs *inputs, Input input, Error *error)
{
    input.stem_length = strlen(input.name);
    if (!input.row) find_stem(inputs, &input);
    if (!array_reserve(&inputs->items, &inputs->capacity, inputs->count + 1, sizeof input, error)) {
        return false;
    }
    inputs->items[inputs->count++] = input;
    return true;
}

static bool pass_over(Inputs *inputs, const Error *fault)
{
    report_error(fault);
    inputs->faults++;
    return true;
}

static bool add_folder(Inputs *inputs, const char *folder, Error *error)
{
    size_t first = inputs->found.count, earlier_faults = inputs->faults;
    if (!recordings_find(folder, NULL, &inputs->found, printed_notes, &inputs->faults, error))
        return false;
    if (inputs->found.count == first && inputs->faults == earlier_faults) {
        Error fault;
        error_set(&fault, ASR_ERROR_FILE, "%s: no file in it is audio or video in a known format",
                  folder);
        return pass_over(inputs, &fault);
    }
    size_t prefix = strlen(folder) + strlen(path_separator(folder));
    for (size_t i = first; i < inputs->found.count; i++) {
        const char *audio = inputs->found.items[i];
        if (!add(inputs, (Input){.audio = audio, .name = audio + prefix}, error)) return false;
    }
    return true;
}

bool inputs_add_operand(Inputs *inputs, const char *operand, Error *error)
{
    if (strcmp(operand, "-") == 0)
        return add(inputs, (Input){.audio = "-", .name = "stdin"}, error);
    /* Checked now, so that a mistyped name does not wait for a model to be downloaded. */
    struct stat status;
    if (stat(operand, &status) != 0) {
        Error fault;
        error_set_errno(&fault, operand, "open");
        return pass_over(inputs, &fault);
    }
    if (S_ISDIR(status.st_mode)) return add_folder(inputs, operand, error);
    return add(inputs, (Input){.audio = operand, .name = path_name(operand)}, error);
}

bool inputs_read_manifest(Inputs *inputs, const char *path, Error *error)
{
    inputs->from_manifest = true;
    if (!manifest_read(path, NEED_AUDIO, &inputs->manifest, error) ||
        !excerpts_check_unit(&inputs->manifest, error))
        return false;
    for (size_t i = 0; i < inputs->manifest.count; i++) {
        const Utterance *row = &inputs->manifest.rows[i];
        if (!add(inputs, (Input){row->audio, row->id, .row = row}, error)) return false;
    }
    return true;
}

void inputs_free(Inputs *inputs)
{
    free(inputs->items);
    path_list_free(&inputs->found);
    manifest_free(&inputs->manifest);
    *inputs = (Inputs){0};
}
