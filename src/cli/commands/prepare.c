/* asr prepare */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "cli/command.h"
#include "cli/console/progress_bar.h"
#include "cli/files/fingerprint.h"
#include "cli/files/output.h"
#include "cli/files/table_files.h"
#include "cli/process/interrupt.h"
#include "prepare/prepare.h"

typedef struct {
    char *output, *language, *tier, *translation_tier, *track;
    bool verbatim, force;
    char *model, *heard_as, *beam, *threads;
    double min_match;
} PrepareFlags;

static bool check_language(const char *text, Error *error)
{
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_";
    return (*text && !text[strspn(text, letters)]) ||
           FAIL(error, ASR_ERROR_USAGE, "'%s' is not one language; give a code, such as cs", text);
}

#define TEXT_OPTION(field, name, letter, argument, help)                                           \
    {name, letter, argument, NULL, help}, OPTION_TEXT, .offset = offsetof(PrepareFlags, field)

static const Option options[] = {
    {TEXT_OPTION(output, "output", 'o', "MANIFEST", "the file to write")},
    {{"force", 0, NULL, NULL, "keep no backup of a file that is replaced"},
     OPTION_SWITCH,
     .offset = offsetof(PrepareFlags, force)},
    {TEXT_OPTION(language, "language", 'l', "CODE", "of the speech, for the language column"),
     .check = check_language},
    {TEXT_OPTION(track, "track", 0, "N|LANGUAGE", "one of each file's audio tracks, from 1")},
    {TEXT_OPTION(tier, "tier", 0, "LIST", "a TextGrid's tiers of text, by name or number")},
    {TEXT_OPTION(translation_tier, "translation-tier", 0, "LIST", "its tiers of translations")},
    {{"verbatim", 0, NULL, NULL, "keep notes in brackets and speakers' tags as text"},
     OPTION_SWITCH,
     .offset = offsetof(PrepareFlags, verbatim)},
    {TEXT_OPTION(model, "model", 'm', "MODEL",
                 "for cutting long audio (default $ASR_MODEL, else auto)")},
    {TEXT_OPTION(heard_as, "heard-as", 0, "LANGUAGE",
                 "what the model listens in, if it does not know -l")},
    {{"min-match", 0, "X", "0.6", "the share of a cut piece that must be heard as written"},
     OPTION_REAL,
     offsetof(PrepareFlags, min_match),
     .least = 0,
     .most = 1},
    {TEXT_OPTION(beam, "beam", 0, "N", "hypotheses kept; 1 is greedy (default 5)")},
    {TEXT_OPTION(threads, "threads", 't', "N",
                 "at most this many (default the cores this process may use)")},
};

static bool check_paths(const Arguments *arguments, const char *manifest, Error *error)
{
    if (arguments->operand_count != 1 || !manifest || !*manifest) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "name one folder, and a manifest with -o; see 'asr prepare --help'");
    }
    if (output_names_stream(manifest) || path_is_folder(manifest) || !*path_name(manifest))
        return FAIL(error, ASR_ERROR_USAGE, "-o %s: name a file, such as train.tsv", manifest);
    if (path_names_pair_part(manifest)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "-o %s: the name of a recording or a transcript; end it with .tsv", manifest);
    }
    if (!output_check_extension(manifest, "tsv|tab", "end it with .tsv", error)) return false;
    const char *folder = arguments->operands[0];
    struct stat status;
    if (stat(folder, &status) != 0) return FAIL_ERRNO(error, folder, "open");
    return S_ISDIR(status.st_mode) ||
           FAIL(error, ASR_ERROR_USAGE, "%s: not a folder; name the folder that it is in", folder);
}

static bool pass_option(asr_options *library, const char *name, const char *value, Error *error)
{
    Error cause;
    return !value || asr_options_set(library, name, value, &cause) == ASR_OK ||
           FAIL(error, cause.status, "--%s", cause.message);
}

static const char *spoken_language(const PrepareFlags *flags)
{
    return flags->language && strcmp(flags->language, "auto") != 0 ? flags->language : NULL;
}

static void draw_progress(void *bar, const char *activity, double fraction, const char *detail)
{
    if (progress_bar_due(bar)) progress_bar_draw(bar, activity, fraction, detail);
}

static void forward_interrupts(void *bar, asr_recognizer *recognizer)
{
    (void)bar;
    interrupt_forward(recognizer);
}

static Recording *prepare_all(Pairs *pairs, const PrepareFlags *flags, const asr_options *library,
                              Error *error)
{
    PrepareOptions chosen = {
        .text = {{flags->tier, flags->translation_tier},
                 spoken_language(flags),
                 flags->heard_as,
                 flags->verbatim},
        .recognition = library,
        .least_match = flags->min_match,
    };
    ProgressBar bar = progress_bar_create();
    PrepareObserver observer = {
        .notes = printed_notes,
        .loading = {progress_bar_report, &bar},
        .advance = draw_progress,
        .lend_recognizer = forward_interrupts,
        .user = &bar,
        .stop = interrupt_flag(),
    };
    Recording *recordings = prepare_recordings(pairs, &chosen, &observer, error);
    progress_bar_clear(&bar);
    return recordings;
}

static const char *plural(size_t count)
{
    return count == 1 ? "" : "s";
}

static bool summarise(const TableFiles *files, Totals totals, const PrepareFlags *flags,
                      const char *folder, bool has_pairs, Error *error)
{
    Error note;
    if (totals.doubtful_rows) {
        error_set(&note, ASR_OK, "left out %zu doubtful piece%s; %s%s says why",
                  totals.doubtful_rows, plural(totals.doubtful_rows), files->doubtful,
                  files->is_partial ? PARTIAL_SUFFIX : "");
        report_error(&note);
    }
    if (!totals.rows) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "%s: nothing to train on, so no manifest was written%s", folder,
                    has_pairs ? ""
                              : "; each recording needs a .txt, .srt, .vtt, .json or .TextGrid "
                                "file of the same name");
    }
    if (flags->translation_tier && totals.translated_rows < totals.rows) {
        error_set(&note, ASR_OK, "warning: only %zu of %zu rows have a translation",
                  totals.translated_rows, totals.rows);
        report_error(&note);
    }
    error_set(&note, ASR_OK, "wrote %zu row%s (%s) from %zu recording%s to %s%s", totals.rows,
              plural(totals.rows), clock_text(totals.seconds).text, totals.recordings,
              plural(totals.recordings), files->manifest, files->is_partial ? PARTIAL_SUFFIX : "");
    report_error(&note);
    return true;
}

static int run(const Arguments *arguments)
{
    Error error;
    const PrepareFlags *flags = arguments->values;
    if (!check_paths(arguments, flags->output, &error)) return report_error(&error);
    const char *folder = arguments->operands[0];
    asr_options *library = NULL;
    TableFiles files = {0};
    Pairs pairs = {0};
    interrupt_install();
    bool ok = asr_options_create(&library, &error) == ASR_OK &&
              pass_option(library, "model", flags->model, &error) &&
              pass_option(library, "track", flags->track, &error) &&
              pass_option(library, "beam", flags->beam, &error) &&
              pass_option(library, "threads", flags->threads, &error) &&
              table_files_open(&files, flags->output, folder, &error) &&
              pairs_find(folder, spoken_language(flags), printed_notes, &pairs, &error) &&
              table_files_spare(&files, &pairs, &error);
    Recording *recordings = ok ? prepare_all(&pairs, flags, library, &error) : NULL;
    files.how = (Replacement){
        flags->force, {.place = fingerprint_place(folder), .stamp = 1, .failures = pairs.faults}};
    ok = recordings && table_files_write(&files, recordings, pairs.count, &error) &&
         summarise(&files, tables_total(recordings, pairs.count), flags, folder, pairs.count > 0,
                   &error);
    int status = !ok ? interrupt_report(&error) : pairs.faults ? EXIT_FAILURE : EXIT_SUCCESS;
    prepare_free(recordings, pairs.count);
    pairs_free(&pairs);
    table_files_free(&files);
    asr_options_free(library);
    return status;
}

const Command prepare_command = {
    .name = "prepare",
    .operands = "FOLDER -o MANIFEST",
    .summary = "Make a manifest for training from recordings and the text beside them.",
    .details = "Each recording, at any depth, needs a .txt, .srt, .vtt, .json or .TextGrid file\n"
               "of the same name. Rows last at most 30 seconds: longer audio is cut by aligning\n"
               "its text, which alone needs a model. Doubtful pieces are left out, and listed\n"
               "with the reason in NAME.doubtful.tsv beside the manifest.\n\n"
               "Examples:\n  asr prepare interviews -o train.tsv -l cs\n"
               "  asr prepare fieldwork -o train.tsv --tier speech --translation-tier english",
    .options = {options, COUNT_OF(options), sizeof(PrepareFlags)},
    .run = run,
    .writes_alone = true,
};
