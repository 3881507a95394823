/* asr generate */
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/json.h"
#include "base/path.h"
#include "base/text/lines.h"
#include "cli/command.h"
#include "cli/files/fingerprint.h"
#include "cli/files/output.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"
#include "data/manifest/manifest.h"

enum { FORMAT_AUTO, FORMAT_TXT, FORMAT_JSON };
enum { MOST_OPEN = 256 };

typedef struct {
    char *manifest, *output;
    int format;
    bool force;
} GenerateFlags;

static const Option options[] = {
    {{"manifest", 0, "FILE", NULL, "answer its 'source' column, in rows of id and text"},
     OPTION_TEXT,
     .offset = offsetof(GenerateFlags, manifest)},
    {{"output", 'o', "FILE", NULL, "in place of standard output"},
     OPTION_TEXT,
     .offset = offsetof(GenerateFlags, output)},
    {{"format", 'f', "auto|txt|json", "auto",
      "a line for each answer; auto is json for --nbest, or a file so named"},
     OPTION_CHOICE,
     .offset = offsetof(GenerateFlags, format)},
    {{"force", 0, NULL, NULL, "keep no backup of a file that is replaced"},
     OPTION_SWITCH,
     .offset = offsetof(GenerateFlags, force)},
};

typedef struct {
    const Arguments *arguments;
    Manifest manifest;
    char *lines;  /* standard input */
    Buffer typed; /* Utterances, from there or from the operands */
    const Utterance *rows;
    size_t count;
    asr_recognizer *recognizer;
    asr_job *open[MOST_OPEN]; /* row i's is at i % MOST_OPEN; NULL if it was refused */
    Output output;
    bool json;
    size_t failures;
} GenerateQueue;

static bool read_rows(GenerateQueue *batch, Error *error)
{
    const Arguments *arguments = batch->arguments;
    const GenerateFlags *flags = arguments->values;
    if (flags->manifest) {
        bool ok = manifest_read(flags->manifest, NEED_SOURCE, &batch->manifest, error);
        batch->rows = batch->manifest.rows;
        batch->count = batch->manifest.count;
        return ok;
    }
    for (int i = 0; i < arguments->operand_count; i++)
        buffer_append(&batch->typed,
                      &(Utterance){.source = arguments->operands[i], .file = "text", .line = i + 1},
                      sizeof(Utterance));
    if (!arguments->operand_count) {
        Lines lines;
        batch->lines = lines_load("-", &lines, error);
        if (!batch->lines) return false;
        for (TextSpan line; lines_next(&lines, &line);)
            buffer_append(&batch->typed,
                          &(Utterance){.source = span_text(span_trim(line)),
                                       .file = lines.path,
                                       .line = lines.number},
                          sizeof(Utterance));
    }
    batch->rows = (const Utterance *)batch->typed.data;
    batch->count = batch->typed.size / sizeof(Utterance);
    return buffer_check(&batch->typed, error);
}

static void report_row(GenerateQueue *batch, const Utterance *row, Error *error)
{
    error_prefix(error, "%s:%zu", row->file, row->line);
    report_error(error);
    batch->failures++;
}

/* A bad text is reported, and the rest go on. */
static bool open_row(GenerateQueue *batch, size_t index, Error *error)
{
    asr_status status =
        asr_job_submit_text(batch->recognizer, batch->arguments->library, batch->rows[index].source,
                            &batch->open[index % MOST_OPEN], error);
    if (status == ASR_ERROR_FORMAT) report_row(batch, &batch->rows[index], error);
    return status == ASR_OK || status == ASR_ERROR_FORMAT;
}

static const char *without_first_space(const char *text)
{
    return text + (*text == ' ');
}

static void write_json(const Utterance *row, const asr_segment *answer, Buffer *out)
{
    json_t *others = answer && answer->alternatives ? json_array() : NULL;
    for (const asr_alternative *other = others ? answer->alternatives : NULL; other;
         other = other->next)
        json_array_append_new(others, json_pack("{ss sf}", "text", without_first_space(other->text),
                                                "score", other->score));
    json_t *object =
        json_pack("{ss* ss ss so* so*}", "id", row->id, "source", row->source, "text",
                  answer ? without_first_space(answer->text) : "", "avg_logprob",
                  answer ? json_real(answer->avg_logprob) : NULL, "alternatives", others);
    char *line = json_to_text(object, JSON_COMPACT | JSON_REAL_PRECISION(6));
    if (line) buffer_printf(out, "%s\n", line);
    out->failed |= !line;
    free(line);
    json_decref(object);
}

/* As a row of a table if it has an id. `answer` may be NULL. */
static void write_line(const Utterance *row, const asr_segment *answer, Buffer *out)
{
    asr_transcript *transcript = NULL;
    char *line = NULL;
    size_t size = 0;
    bool ok =
        asr_transcript_create(0, &transcript, NULL) == ASR_OK &&
        asr_transcript_set_source(transcript, NULL, row->id, NULL) == ASR_OK &&
        (!answer || asr_transcript_add(transcript, answer, NULL) == ASR_OK) &&
        (row->id ? asr_transcript_write(transcript, asr_format_rows(), NULL, &line, &size, NULL)
                 : asr_transcript_text(transcript, &line, NULL)) == ASR_OK;
    if (ok) buffer_printf(out, "%s%s", line, row->id ? "" : "\n");
    out->failed |= !ok;
    free(line);
    asr_transcript_free(transcript);
}

/* Plain lines stay level with their input, so there a failure leaves an empty one. */
static bool close_row(GenerateQueue *batch, size_t index, Error *error)
{
    const Utterance *row = &batch->rows[index];
    asr_job **job = &batch->open[index % MOST_OPEN];
    bool answered = *job && asr_job_status(*job, error) == ASR_OK;
    if (*job && !answered) report_row(batch, row, error);
    const asr_segment *answer = answered ? asr_job_poll(*job) : NULL;
    Buffer out = {0};
    if (batch->json) {
        if (answered) write_json(row, answer, &out);
    } else if (answered || !row->id) {
        write_line(row, answer, &out);
    }
    bool ok = buffer_check(&out, error) && output_write(&batch->output, &out, error);
    buffer_free(&out);
    asr_job_free(*job);
    *job = NULL;
    return ok;
}

static bool write_header(GenerateQueue *batch, Error *error)
{
    const GenerateFlags *flags = batch->arguments->values;
    Buffer header = {0};
    if (flags->manifest && !batch->json) buffer_append_text(&header, ASR_ROWS_HEADER);
    bool ok = buffer_check(&header, error) && output_write(&batch->output, &header, error);
    buffer_free(&header);
    return ok;
}

static bool answer_rows(GenerateQueue *batch, Error *error)
{
    bool ok = write_header(batch, error);
    for (size_t opened = 0, closed = 0; ok && closed < batch->count;) {
        const asr_job *oldest = batch->open[closed % MOST_OPEN];
        if (closed < opened && (!oldest || !asr_job_running(oldest))) {
            ok = close_row(batch, closed++, error);
        } else if (opened < MIN(batch->count, closed + MOST_OPEN) &&
                   asr_recognizer_wants_job(batch->recognizer)) {
            ok = open_row(batch, opened++, error);
        } else {
            ok = asr_recognizer_step(batch->recognizer, error) == ASR_OK;
        }
    }
    return ok;
}

static int run(const Arguments *arguments)
{
    const GenerateFlags *flags = arguments->values;
    if (flags->manifest && arguments->operand_count)
        return report_usage("give texts or --manifest, not both");
    if (!arguments_typed(arguments, "model") && !getenv("ASR_MODEL"))
        return report_usage(
            "name a model that was trained with source=text; see 'asr generate --help'");
    Error error, ignored;
    const char *output = flags->output ? flags->output : "-",
               *nbest = arguments_typed(arguments, "nbest");
    bool several = nbest && strtol(nbest, NULL, 10) > 1;
    if (several && flags->format == FORMAT_TXT)
        return report_usage("--nbest needs the json format");
    bool named_json = strncasecmp(path_extension(output), "json", 4) == 0;
    GenerateQueue batch = {arguments, .json = flags->format == FORMAT_AUTO
                                                  ? several || named_json
                                                  : flags->format == FORMAT_JSON};
    asr_model *model = NULL;
    Targets targets = {0};
    const char *input = flags->manifest ? flags->manifest : arguments->operand_count ? NULL : "-";
    bool ok = (flags->format != FORMAT_AUTO ||
               output_check_extension(output, "txt|tsv|json|jsonl",
                                      "end it with .txt, .tsv or .json, or choose a format with -f",
                                      &error)) &&
              targets_add(&targets, output, &error) && targets_spare(&targets, input, &error) &&
              targets_spare_options(&targets, arguments, &error) && read_rows(&batch, &error) &&
              (output_names_stream(output) || output_probe_file(output, &error));
    interrupt_install();
    ok = ok &&
         launch_load_for_text(arguments->library, &targets, &model, &batch.recognizer, &error) &&
         output_open(&batch.output, output, &error);
    if (ok) {
        interrupt_forward(batch.recognizer);
        ok = answer_rows(&batch, &error);
        interrupt_forward(NULL);
        batch.output.how = (Replacement){flags->force,
                                         {.place = input ? fingerprint_place(input) : 0,
                                          .stamp = input ? fingerprint_stamp(input) : 0,
                                          .failures = batch.failures}};
        ok = output_close(&batch.output, ok, ok ? &error : &ignored) && ok;
    }
    for (int i = 0; i < MOST_OPEN; i++) asr_job_free(batch.open[i]);
    asr_recognizer_free(batch.recognizer);
    asr_model_free(model);
    output_free(&batch.output);
    file_set_free(&targets);
    manifest_free(&batch.manifest);
    buffer_free(&batch.typed);
    free(batch.lines);
    if (!ok) return interrupt_report(&error);
    return batch.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

const Command generate_command = {
    .name = "generate",
    .operands = "-m MODEL [TEXT...]",
    .summary = "Turn text into text, with a model that was trained to.",
    .details = "With no TEXT and no manifest, it answers each line of standard input.\n\n"
               "Example:\n  asr train text --train words.tsv --out pronouncer\n"
               "  asr generate -m pronouncer colonel yacht",
    .options = {options, COUNT_OF(options), sizeof(GenerateFlags)},
    .takes_library_options = true,
    .run = run,
    .writes_alone = true,
};
