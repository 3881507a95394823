/* asr stream */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/json.h"
#include "base/text/utf8.h"
#include "cli/command.h"
#include "cli/process/interrupt.h"
#include "cli/run/launch.h"
#include "cli/stream/sound_meter.h"

enum { FORMAT_TXT, FORMAT_JSON };

/* Always pushed whole, so that "audio_seconds" does not depend on how the pipe is fed. */
enum { BLOCK_SAMPLES = ASR_SAMPLE_RATE / 50 };

#define LEAST_LOGPROB                                                                              \
    (-0.8) /* tiny gives about -0.3 on clear speech, and -1 at twice its speed                     \
            */

typedef struct {
    int format;
    double interval;
} StreamFlags;

static const Option options[] = {
    {{"format", 'f', "txt|json", "txt", "json gives a line for each commit"},
     OPTION_CHOICE,
     .offset = offsetof(StreamFlags, format)},
    {{"interval", 0, "SECONDS", "1",
      "of audio between two looks; raise it if the text falls behind"},
     OPTION_REAL,
     offsetof(StreamFlags, interval),
     .least = 0.1,
     .most = 10},
};

typedef struct {
    const StreamFlags *flags;
    asr_recognizer *recognizer;
    asr_job *job;
    uint64_t samples;
    SoundMeter meter;
    size_t printed; /* bytes of text */
    double logprob; /* the sum, over those bytes, of their window's average */
    bool line_begun, warned;
    Error input; /* why it broke off, if it did */
} Stream;

static bool starts_a_container(const uint8_t *bytes, size_t size)
{
    return size >= 8 &&
           (!memcmp(bytes, "RIFF", 4) || !memcmp(bytes, "fLaC", 4) || !memcmp(bytes, "OggS", 4) ||
            !memcmp(bytes, "ID3", 3) || !memcmp(bytes + 4, "ftyp", 4));
}

/* An interruption ends the audio, so that the last words are not lost. */
static bool feed(Stream *stream, Error *error)
{
    uint8_t bytes[2 * BLOCK_SAMPLES];
    size_t size = interrupt_requested() ? 0 : fread(bytes, 1, sizeof bytes, stdin),
           count = size / 2;
    if (ferror(stdin) && !interrupt_requested())
        error_set_errno(&stream->input, "standard input", "read");
    if (!stream->samples && starts_a_container(bytes, size)) {
        return FAIL(error, ASR_ERROR_FORMAT,
                    "standard input is an audio file, not raw samples; convert it with "
                    "'ffmpeg -i FILE -ar 16000 -ac 1 -f s16le -', or give arecord '-t raw'");
    }
    float samples[BLOCK_SAMPLES];
    for (size_t i = 0; i < count; i++)
        samples[i] = (float)(int16_t)(bytes[2 * i] | bytes[2 * i + 1] << 8) / 32768;
    stream->samples += count;
    sound_meter_add(&stream->meter, samples, count);
    return asr_job_push(stream->job, samples, count, error) == ASR_OK &&
           (size == sizeof bytes || asr_job_end_audio(stream->job, error) == ASR_OK);
}

static json_t *describe_words(const asr_word *word)
{
    json_t *words = word ? json_array() : NULL;
    for (; word; word = word->next) {
        json_array_append_new(words,
                              json_pack("{ss sf sf sf}", "word", word->text, "start", word->start,
                                        "end", word->end, "probability", word->probability));
    }
    return words;
}

static bool print_json(const Stream *stream, const asr_segment *segment, Error *error)
{
    json_t *commit = json_pack("{ss sf sf sf ss* so*}", "text", segment->text, "audio_seconds",
                               (double)stream->samples / ASR_SAMPLE_RATE, "start", segment->start,
                               "end", segment->end, "language", asr_job_language(stream->job),
                               "words", describe_words(segment->words));
    char *line = json_to_text(commit, JSON_COMPACT | JSON_REAL_PRECISION(10));
    json_decref(commit);
    if (!line) return FAIL_MEMORY(error);
    puts(line);
    free(line);
    return true;
}

/* A line ends with its sentence. Control characters could steer a terminal. */
static void print_text(Stream *stream, const asr_segment *segment)
{
    const char *text = segment->text + (stream->line_begun ? 0 : strspn(segment->text, " "));
    for (const char *end = strchr(text, '\0'); text < end;) {
        int32_t code = 0;
        size_t size = utf8_next(text, (size_t)(end - text), &code);
        printf("%.*s", (int)size, utf8_is_control(code) ? " " : text);
        text += size;
    }
    stream->line_begun = !strchr(".?!", text[-1]);
    if (!stream->line_begun) putchar('\n');
}

static bool show(Stream *stream, Error *error)
{
    for (const asr_segment *segment; (segment = asr_job_poll(stream->job));) {
        stream->printed += strlen(segment->text);
        stream->logprob += segment->avg_logprob * (double)strlen(segment->text);
        if (stream->flags->format == FORMAT_TXT) {
            print_text(stream, segment);
        } else if (!print_json(stream, segment, error)) {
            return false;
        }
        if (fflush(stdout) != 0) return FAIL_ERRNO(error, "standard output", "write");
    }
    return true;
}

/* Speech in another format is often only sound. The model may make a stray word of it, but far from
 * the 15 bytes that a second of speech gives. At another rate it may make fluent text, unsurely. */
static const char *sign_of_another_format(const Stream *stream, bool ended)
{
    double sound = stream->meter.seconds, heard = (double)stream->samples / ASR_SAMPLE_RATE;
    double printed = (double)stream->printed;
    if (sound_meter_is_garbled(&stream->meter)) return "the samples look garbled";
    bool judged = ended || asr_job_position(stream->job) > heard / 2;
    if ((judged && sound > 4 + stream->flags->interval && printed < 2 * sound) ||
        (ended && !stream->printed && sound > 0.2))
        return "there is sound, but hardly any speech in it";
    if ((ended || printed > 80) && stream->logprob < LEAST_LOGPROB * printed)
        return "the model is unsure of this text, perhaps because of the audio's format";
    return NULL;
}

/* Raw samples do not say their format. */
static void warn_of_format(Stream *stream, bool ended)
{
    const char *sign = stream->warned ? NULL : sign_of_another_format(stream, ended);
    if (!sign) return;
    stream->warned = true;
    fprintf(stderr,
            "asr: warning: %s; standard input must be raw 16 kHz mono, in signed 16-bit "
            "little-endian samples, as from 'arecord -t raw -f S16_LE -r 16000' or 'ffmpeg -i FILE "
            "-ar 16000 -ac 1 -f s16le -'\n",
            sign);
}

static bool transcribe_to_the_end(Stream *stream, Error *error)
{
    interrupt_wait_for_saving();
    bool ok = true;
    while (ok && asr_job_running(stream->job)) {
        ok = asr_job_wants_audio(stream->job)
                 ? feed(stream, error)
                 : asr_recognizer_step(stream->recognizer, error) == ASR_OK && show(stream, error);
        warn_of_format(stream, false);
    }
    if (stream->line_begun) putchar('\n');
    if (ok) warn_of_format(stream, true);
    if (stream->input.status != ASR_OK) *error = stream->input;
    return ok && stream->input.status == ASR_OK && asr_job_status(stream->job, error) == ASR_OK;
}

static int run(const Arguments *arguments)
{
    if (arguments->operand_count || isatty(STDIN_FILENO))
        return report_usage(
            "pipe 16 kHz 16-bit mono samples to standard input; see 'asr stream --help'");
    const char *word_times = arguments_typed(arguments, "word-times");
    if (word_times && strcmp(word_times, "true") == 0 &&
        ((const StreamFlags *)arguments->values)->format == FORMAT_TXT)
        return report_usage("--word-times needs -f json, since txt has no times");
    if (arguments_typed(arguments, "seed") && !arguments_typed(arguments, "temperature"))
        return report_usage("--seed needs --temperature, since live text has no fallback");
    interrupt_install();
    Error error;
    Stream stream = {.flags = arguments->values};
    asr_model *model = NULL;
    bool ok = launch_open(arguments->library, NULL, &model, &stream.recognizer, &error) &&
              asr_job_submit_live(stream.recognizer, arguments->library, stream.flags->interval,
                                  &stream.job, &error) == ASR_OK &&
              transcribe_to_the_end(&stream, &error);
    asr_job_free(stream.job);
    asr_recognizer_free(stream.recognizer);
    asr_model_free(model);
    if (!ok) return interrupt_report(&error);
    return interrupt_requested() ? EXIT_INTERRUPTED : EXIT_SUCCESS;
}

const Command stream_command = {
    .name = "stream",
    .operands = "",
    .summary = "Print live text from raw audio on standard input.",
    .details =
        "The audio is 16 kHz mono, in signed 16-bit little-endian samples. Text that has been\n"
        "printed never changes.\n\n"
        "Example:\n  arecord -q -t raw -f S16_LE -r 16000 | asr stream -l en",
    .options = {options, COUNT_OF(options), sizeof(StreamFlags)},
    .takes_library_options = true,
    .run = run,
};
