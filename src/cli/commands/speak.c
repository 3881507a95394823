/* asr speak */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/console/progress_bar.h"
#include "cli/files/model_files.h"
#include "cli/files/targets.h"
#include "cli/process/interrupt.h"
#include "cli/speak/sound_output.h"
#include "data/corpus/excerpt.h"
#include "text/interner.h"

enum { LONGEST_RECORDING = 600 * ASR_SAMPLE_RATE };

typedef struct {
    char *model, *input, *manifest, *output, *format;
    char *speed, *seed, *language, *pronouncer; /* the library checks these */
    bool no_noise, resynthesize, force;
} SpeakFlags;

#define FIELD(kind, name) .type = (kind), .offset = offsetof(SpeakFlags, name)

static const Option options[] = {
    {{"model", 'm', "FOLDER", NULL, "a voice from 'asr train voice'"}, FIELD(OPTION_TEXT, model)},
    {{"input", 'i', "FILE", NULL, "read the text from it"}, FIELD(OPTION_TEXT, input)},
    {{"manifest", 0, "FILE", NULL, "speak each row's text, as ID.wav in the folder -o"},
     FIELD(OPTION_TEXT, manifest)},
    {{"output", 'o', "PATH", NULL, "in place of raw samples on standard output"},
     FIELD(OPTION_TEXT, output)},
    {{"format", 'f', "NAME", NULL, "wav, flac, mp3, opus, ogg, raw and others (default by -o)"},
     FIELD(OPTION_TEXT, format)},
    {{"speed", 0, "X", NULL, "the pace, from 0.25 to 4, at the same pitch (default 1)"},
     FIELD(OPTION_TEXT, speed)},
    {{"seed", 0, "N", NULL, "the same one gives the same sound (default 0)"},
     FIELD(OPTION_TEXT, seed)},
    {{"language", 'l', "CODE", NULL, "in which numbers are spoken (default the voice's)"},
     FIELD(OPTION_TEXT, language)},
    {{"pronouncer", 0, "FOLDER", NULL, "a text model, for the words that the lexicon lacks"},
     FIELD(OPTION_TEXT, pronouncer)},
    {{"no-noise", 0, NULL, NULL, "turn off an autoregressive voice's pre-net dropout"},
     FIELD(OPTION_SWITCH, no_noise)},
    {{"resynthesize", 0, NULL, NULL, "pass the manifest's recordings through the vocoder instead"},
     FIELD(OPTION_SWITCH, resynthesize)},
    {{"force", 0, NULL, NULL, "keep no backup of a file that is replaced"},
     FIELD(OPTION_SWITCH, force)},
};

typedef struct {
    const Arguments *arguments;
    const SpeakFlags *flags;
    const char *format;
    asr_voice *voice;
    SoundOutput sound;
} SpeakRun;

static void show_warning(void *user, const char *line)
{
    (void)user;
    report_notice("%s", line);
}

/* `targets` are the files that are about to be written. */
static bool open_voice(SpeakRun *run, const Targets *targets, Error *error)
{
    const SpeakFlags *flags = run->flags;
    const char *const settings[][2] = {
        {"speed", flags->speed},
        {"seed", flags->seed},
        {"language", flags->language},
        {"pronouncer", flags->pronouncer},
        {"no-noise", flags->no_noise ? "true" : NULL},
    };
    PathList files = {0};
    bool ok = model_files_list(flags->model, &files, error) &&
              path_list_add(&files, text_format(error, "%s/lexicon.tsv", flags->model), error) &&
              (!flags->pronouncer || model_files_list(flags->pronouncer, &files, error));
    for (size_t i = 0; ok && i < files.count; i++)
        ok = targets_spare(targets, files.items[i], error);
    path_list_free(&files);
    if (!ok || asr_voice_open(flags->model, show_warning, NULL, &run->voice, error) != ASR_OK)
        return false;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Error cause;
        if (settings[i][1] &&
            asr_voice_set(run->voice, settings[i][0], settings[i][1], &cause) != ASR_OK)
            return FAIL(error, cause.status, "%s%s", cause.status == ASR_ERROR_USAGE ? "--" : "",
                        cause.message);
    }
    return true;
}

/* Errors in the text begin with `source`, if it has a name. */
static bool speak(SpeakRun *run, const char *source, const char *text, size_t size, bool last,
                  Error *error)
{
    asr_status status = asr_voice_push(run->voice, text, size, last, error);
    for (const asr_speech *speech = NULL; status == ASR_OK;) {
        if (interrupt_requested()) return FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        status = asr_voice_next(run->voice, &speech, error);
        if (!speech) break;
        if (!sound_output_add(&run->sound, speech, error)) return false;
    }
    if (status != ASR_OK && source) error_prefix(error, "%s", source);
    return status == ASR_OK;
}

/* ---- One text ---- */

static bool speak_file(SpeakRun *run, const char *path, Error *error)
{
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = is_stdin ? "standard input" : path;
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return FAIL_ERRNO(error, path, "open");
    bool ok = true;
    char block[4096];
    for (ssize_t size = 1; ok && size;) {
        size = read(descriptor, block, sizeof block);
        ok = (size >= 0 || FAIL_ERRNO(error, name, "read")) &&
             speak(run, name, block, (size_t)size, !size, error);
    }
    if (!is_stdin) close(descriptor);
    return ok;
}

static bool speak_operands(SpeakRun *run, Error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < run->arguments->operand_count; i++) {
        const char *text = run->arguments->operands[i];
        ok = speak(run, NULL, text, strlen(text), false, error) &&
             speak(run, NULL, " ", 1, i + 1 == run->arguments->operand_count, error);
    }
    return ok;
}

static bool speak_text(SpeakRun *run, Error *error)
{
    const Arguments *arguments = run->arguments;
    const SpeakFlags *flags = run->flags;
    const char *path = flags->output ? flags->output : "-", *input = flags->input;
    const char *only = arguments->operand_count == 1 ? arguments->operands[0] : "";
    if (!input && (!arguments->operand_count || strcmp(only, "-") == 0)) input = "-";
    if (*path_extension(only) && path_exists(only) && !path_is_folder(only))
        return FAIL(error, ASR_ERROR_USAGE, "%s is a file; to speak its text, give it with -i",
                    only);
    if (path_is_folder(path) || !*path_name(path))
        return FAIL(error, ASR_ERROR_USAGE, "--output: '%s' is no file's name, such as speech.wav",
                    path);
    run->format = sound_output_format(path, flags->format, error);
    Targets targets = {0};
    bool ok = run->format && targets_add(&targets, path, error) &&
              targets_spare(&targets, input, error) && open_voice(run, &targets, error) &&
              sound_output_open(&run->sound, path, run->format, error) &&
              (input ? speak_file(run, input, error) : speak_operands(run, error)) &&
              sound_output_close(&run->sound, flags->force, error);
    file_set_free(&targets);
    return ok;
}

/* ---- A manifest ---- */

static bool name_outputs(const SpeakRun *run, const Manifest *manifest, PathList *paths,
                         Targets *targets, Error *error)
{
    const char *folder = run->flags->output, *separator = path_separator(folder);
    Interner names = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < manifest->count; i++) {
        const char *id = manifest->rows[i].id;
        ok = path_list_add(
            paths, text_format(error, "%s%s%s.%s", folder, separator, id, run->format), error);
        if (!ok) break;
        /* An id is not a path, and must not lead out of the folder. */
        char *path = paths->items[i];
        for (char *at = path + strlen(folder) + strlen(separator); (at = strchr(at, '/'));)
            *at = '_';
        int32_t first = interner_add(&names, path, strlen(path), error);
        ok = first >= 0 && targets_add(targets, path, error) &&
             ((size_t)first == i ||
              FAIL(error, ASR_ERROR_USAGE, "%s and %s would both be written to %s; rename one",
                   manifest->rows[first].id, id, path));
    }
    interner_free(&names);
    for (size_t i = 0; ok && i < manifest->count; i++)
        ok = targets_spare(targets, manifest->rows[i].audio, error);
    return ok && targets_spare(targets, run->flags->manifest, error);
}

static bool resynthesize(SpeakRun *run, const Utterance *row, const char *source, Error *error)
{
    size_t count = 0;
    if (!excerpt_measure(row, LONGEST_RECORDING, false, &count, error)) return false;
    float *samples = allocate(count, sizeof *samples, error);
    const asr_speech *speech = NULL;
    if (samples && excerpt_read(row, samples, count, error) &&
        asr_voice_resynthesize(run->voice, samples, count, &speech, error) != ASR_OK)
        error_prefix(error, "%s", source);
    free(samples);
    return speech && sound_output_add(&run->sound, speech, error);
}

static bool speak_row(SpeakRun *run, const Utterance *row, const char *path, Error *error)
{
    char *source = text_format(error, "%s:%zu", row->file, row->line);
    bool ok = source && sound_output_open(&run->sound, path, run->format, error) &&
              (run->flags->resynthesize
                   ? resynthesize(run, row, source, error)
                   : speak(run, source, row->text, strlen(row->text), true, error)) &&
              sound_output_close(&run->sound, run->flags->force, error);
    asr_voice_cancel(run->voice);
    sound_output_free(&run->sound);
    free(source);
    return ok;
}

/* A row that fails is reported, and the rest go on. */
static bool speak_manifest(SpeakRun *run, Error *error)
{
    const SpeakFlags *flags = run->flags;
    if (!flags->output || !*flags->output || output_names_stream(flags->output))
        return FAIL(error, ASR_ERROR_USAGE, "--manifest needs a folder: add -o FOLDER");
    run->format = sound_output_format("", flags->format ? flags->format : "wav", error);
    Manifest manifest = {0};
    PathList paths = {0};
    Targets targets = {0};
    bool ok = run->format &&
              manifest_read(flags->manifest, flags->resynthesize ? NEED_AUDIO : NEED_TEXT,
                            &manifest, error) &&
              name_outputs(run, &manifest, &paths, &targets, error) &&
              open_voice(run, &targets, error) && output_probe_folder(flags->output, error);
    ProgressBar bar = progress_bar_create();
    size_t failures = 0;
    for (size_t i = 0; ok && i < paths.count; i++) {
        if (progress_bar_due(&bar))
            progress_bar_draw(&bar, "Speaking", (double)i / (double)paths.count, "");
        bool spoken = speak_row(run, &manifest.rows[i], paths.items[i], error);
        ok = !interrupt_requested();
        if (spoken || !ok) continue;
        progress_bar_clear(&bar);
        report_error(error);
        failures++;
    }
    progress_bar_clear(&bar);
    ok = ok && (!failures || FAIL(error, ASR_ERROR_FORMAT, "%s: %zu of %zu rows failed",
                                  flags->manifest, failures, paths.count));
    file_set_free(&targets);
    path_list_free(&paths);
    manifest_free(&manifest);
    return ok;
}

static int run(const Arguments *arguments)
{
    const SpeakFlags *flags = arguments->values;
    if (!flags->model) return report_usage("name a voice with -m; see 'asr speak --help'");
    if ((arguments->operand_count > 0) + (flags->input != NULL) + (flags->manifest != NULL) > 1)
        return report_usage("give only one of a text, --input and --manifest");
    if (flags->resynthesize && !flags->manifest)
        return report_usage("--resynthesize needs --manifest");
    if (flags->resynthesize && (flags->language || flags->pronouncer || flags->no_noise))
        return report_usage(
            "--resynthesize reads no text, so leave out --language, --pronouncer and --no-noise");
    interrupt_install();
    Error error = {0};
    SpeakRun speaking = {.arguments = arguments, .flags = flags};
    bool ok = (flags->manifest ? speak_manifest : speak_text)(&speaking, &error);
    sound_output_free(&speaking.sound);
    asr_voice_free(speaking.voice);
    return ok ? EXIT_SUCCESS : interrupt_report(&error);
}

const Command speak_command = {
    .name = "speak",
    .operands = "-m VOICE [TEXT...]",
    .summary = "Turn text into speech, with a voice that you trained.",
    .details =
        "With no TEXT, it speaks standard input, each sentence as it arrives. Raw samples are\n"
        "16 kHz mono, signed 16-bit little-endian.\n\n"
        "Example:\n  asr speak -m my-voice 'It is 21 degrees today.' -o weather.wav\n"
        "  asr speak -m my-voice < book.txt | aplay -r 16000 -f S16_LE",
    .options = {options, COUNT_OF(options), sizeof(SpeakFlags)},
    .run = run,
    .writes_alone = true,
};
