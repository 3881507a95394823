/* libasr: speech to text.
 *
 * A model is read-only once open, and any number of threads may share it. A recogniser, with its
 * jobs, belongs to one thread at a time. A job is one recording. The recogniser batches the
 * windows of all its jobs, and a job's text depends on neither its batch nor the thread count.
 *
 *     asr_model_open(options, NULL, NULL, &model, &error);
 *     asr_recognizer_create(model, options, &recognizer, &error);
 *     asr_job_submit_file(recognizer, options, "talk.flac", &job, &error);
 *     while (asr_job_running(job) && asr_recognizer_step(recognizer, &error) == ASR_OK) {
 *         for (const asr_segment *s; (s = asr_job_poll(job));) puts(s->text);
 *     }
 *     asr_job_status(job, &error);
 *
 * The library never prints or exits. Strings are UTF-8 and times are seconds. `options` may be NULL
 * for the defaults, and is copied, so it can be changed or freed after the call. `error` may be
 * NULL. Every `_free` accepts NULL. Structs that the library hands out may gain fields at their
 * end, so never allocate or copy one. */
#ifndef ASR_H
#define ASR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ASR_API __attribute__((visibility("default")))
#define ASR_VERSION "0.1.0"
#define ASR_SAMPLE_RATE 16000

/* The version of the library in use, which may be newer than ASR_VERSION. */
ASR_API const char *asr_version(void);

/* ---- Errors ---- */

typedef enum asr_status {
    ASR_OK = 0,
    ASR_ERROR_USAGE = 1,   /* a wrong option or argument */
    ASR_ERROR_FILE = 2,    /* something could not be found, read or written */
    ASR_ERROR_FORMAT = 3,  /* damaged or unsupported content, or content beyond a limit */
    ASR_ERROR_NETWORK = 4, /* the hub could not be reached, or refused */
    ASR_ERROR_MEMORY = 5,
    ASR_ERROR_CANCELLED = 6,
    ASR_ERROR_DEVICE = 7, /* the GPU or its software is missing, or has failed */
} asr_status;

/* Allocated by the caller; its layout is fixed. The message is one line. */
typedef struct asr_error {
    asr_status status;
    char message[1020];
} asr_error;

/* ---- Options ---- */

/* Options have the names and values of the long flags of `asr transcribe`. A model reads "model"
 * and "precision", a recogniser reads "threads", "batch" and "speaker-model", both read "device",
 * and a job reads the rest. */
typedef struct asr_options asr_options;

typedef struct asr_option_info {
    const char *name;
    char letter;          /* the short flag, or 0 */
    const char *argument; /* what the value is called; NULL for a switch ("true" or "false") */
    const char *preset;   /* the default, or NULL where `help` describes it */
    const char *help;
} asr_option_info;

/* Lists the options; NULL after the last. */
ASR_API const asr_option_info *asr_option_at(size_t index);

ASR_API asr_status asr_options_create(asr_options **options, asr_error *error);
ASR_API asr_status asr_options_copy(const asr_options *options, asr_options **copy,
                                    asr_error *error);
ASR_API asr_status asr_options_set(asr_options *options, const char *name, const char *value,
                                   asr_error *error);

/* Finds values that cannot go together, before a model is opened. Submitting a job does this too.
 */
ASR_API asr_status asr_options_check(const asr_options *options, asr_error *error);

ASR_API void asr_options_free(asr_options *options);

/* ---- Models ---- */

typedef struct asr_model asr_model;

/* Reports slow work, such as a download, in bytes; `total` is 0 while unknown. Return false to
 * cancel. It is called on the thread that started the work. */
typedef bool asr_progress(void *user, const char *activity, uint64_t done, uint64_t total);

/* One line that a user should see, such as that a large download begins. */
typedef void asr_notify(void *user, const char *line);

/* The model "auto", which is the default, opens further models as jobs turn out to need them, and
 * so does Parakeet to identify a language. That happens within a submission or a step, and is
 * reported to these, which may be NULL. They must last as long as any job with these options. */
ASR_API void asr_options_set_reporter(asr_options *options, asr_progress *progress,
                                      asr_notify *notify, void *user);

/* Opens the size, hub name or folder in the option "model", downloading and packing it the first
 * time. `progress` may be NULL. */
ASR_API asr_status asr_model_open(const asr_options *options, asr_progress *progress, void *user,
                                  asr_model **model, asr_error *error);

/* Downloads what the cache lacks of that model, or of an adapter and its base, and checks every
 * file against its checksum. The caller passes `*folder` to free(). */
ASR_API asr_status asr_model_pull(const asr_options *options, asr_progress *progress, void *user,
                                  char **folder, asr_error *error);

/* A flat JSON object that describes the model, owned by it. */
ASR_API const char *asr_model_describe(const asr_model *model);

/* Free its recognisers first. */
ASR_API void asr_model_free(asr_model *model);

/* ---- Recognisers ---- */

typedef struct asr_recognizer asr_recognizer;

ASR_API asr_status asr_recognizer_create(const asr_model *model, const asr_options *options,
                                         asr_recognizer **recognizer, asr_error *error);

/* Does a little work: reads audio, encodes a window or decodes one token of every window. A fault
 * in one recording fails that job alone; an error here ends the recogniser's usefulness. */
ASR_API asr_status asr_recognizer_step(asr_recognizer *recognizer, asr_error *error);

/* Whether the batch has room that its jobs cannot fill. To get through many files quickly in little
 * memory, submit one whenever this holds, and step. */
ASR_API bool asr_recognizer_wants_job(const asr_recognizer *recognizer);

/* Makes the current and every later step return ASR_ERROR_CANCELLED soon. Finished segments can
 * still be polled. Safe to call from any thread and from a signal handler. */
ASR_API void asr_recognizer_interrupt(asr_recognizer *recognizer);

/* Free its jobs first. */
ASR_API void asr_recognizer_free(asr_recognizer *recognizer);

/* ---- Jobs ---- */

typedef struct asr_job asr_job;

typedef struct asr_word {
    const struct asr_word *next;
    const char *text; /* with its leading space, if it has one, and its punctuation */
    double start, end;
    double probability;
} asr_word;

/* One reading of a whole window. */
typedef struct asr_alternative {
    const struct asr_alternative *next;
    const char *text;
    double start, end;
    double score; /* the log-probability after the length penalty */
} asr_alternative;

typedef struct asr_segment {
    int id;       /* counts from 0 in each job */
    int64_t seek; /* where its window starts, in hundredths of a second */
    double start, end;
    const char *text; /* valid UTF-8 and never blank, with its leading space if it has one */
    const int32_t *tokens;
    size_t token_count;
    /* Of its window: */
    double temperature, avg_logprob, compression_ratio, no_speech_prob;
    const asr_word *words; /* with "word-times" */
    /* With "nbest" above 1, on a window's first segment: the best readings, best first. */
    const asr_alternative *alternatives;
    const char *language; /* the code of its window's; NULL if that is not one of Whisper's */
    const char *speaker;  /* the name or label of who says it; NULL unless speakers are labelled */
} asr_segment;

/* A stretch in which one person speaks. Those of different people may overlap. Its layout is
 * fixed. */
typedef struct asr_turn {
    double start, end;
    const char *speaker;
} asr_turn;

/* Starts on a file, or on standard input for "-". It is read as the work proceeds. */
ASR_API asr_status asr_job_submit_file(asr_recognizer *recognizer, const asr_options *options,
                                       const char *path, asr_job **job, asr_error *error);

/* Says which of a file's audio tracks a job with these options would hear, and needs no model.
 * `*track` counts from 1, and is 0 if there is only one. `*notice` is as asr_job_notice, and the
 * caller passes it to free(). It reads the file, so it would use up a pipe. */
ASR_API asr_status asr_choose_track(const asr_options *options, const char *path, int *track,
                                    char **notice, asr_error *error);

/* Starts on audio that the caller will push. */
ASR_API asr_status asr_job_submit(asr_recognizer *recognizer, const asr_options *options,
                                  asr_job **job, asr_error *error);

/* The same for live text. After every `interval` seconds of audio, from 0.1 to 10, the words that
 * have become sure are delivered as segments. They do not depend on how the audio is pushed. */
ASR_API asr_status asr_job_submit_live(asr_recognizer *recognizer, const asr_options *options,
                                       double interval, asr_job **job, asr_error *error);

/* Starts on a text, for a model that was trained with source=text. The answer is one segment, whose
 * times are 0, or none if it is empty. */
ASR_API asr_status asr_job_submit_text(asr_recognizer *recognizer, const asr_options *options,
                                       const char *text, asr_job **job, asr_error *error);

/* Adds mono samples in [-1, 1] at ASR_SAMPLE_RATE. The job keeps them until it has used them, so
 * push only while asr_job_wants_audio holds to keep memory bounded. */
ASR_API asr_status asr_job_push(asr_job *job, const float *samples, size_t count, asr_error *error);
ASR_API bool asr_job_wants_audio(const asr_job *job);

/* Says that no more audio will be pushed. */
ASR_API asr_status asr_job_end_audio(asr_job *job, asr_error *error);

/* The next finished segment, in order, or NULL if there is none yet. It lasts until the next poll
 * of this job. */
ASR_API const asr_segment *asr_job_poll(asr_job *job);

/* False once no further segment will finish. Poll once more for those that are waiting. */
ASR_API bool asr_job_running(const asr_job *job);

/* How a job ended. One that failed part-way has still delivered the segments before the fault. */
ASR_API asr_status asr_job_status(const asr_job *job, asr_error *error);

/* The spoken language's code ("en") and name ("english"); NULL until it is known. */
ASR_API const char *asr_job_language(const asr_job *job);
ASR_API const char *asr_job_language_name(const asr_job *job);

/* The hub name, or the folder's own name, of each model that has heard it so far, with ", "
 * between. It lasts until the recogniser's next step. */
ASR_API const char *asr_job_model(const asr_job *job);

/* "transcribe" or "translate". */
ASR_API const char *asr_job_task(const asr_job *job);

/* The length of the audio: exact once all of it has been read, and until then its header's claim
 * or what has been read so far. */
ASR_API double asr_job_duration(const asr_job *job);

/* How many channels its file begins with; 1 for pushed audio. The option "channel" picks one. */
ASR_API int asr_job_channels(const asr_job *job);

/* One line that its user should see, or NULL: which of a file's several audio tracks is heard, or,
 * with "no-bleed", that its channel is a copy of another. It is there once the job is submitted,
 * and lasts as long as the job. */
ASR_API const char *asr_job_notice(const asr_job *job);

/* How much of that duration has been transcribed, without a gap. */
ASR_API double asr_job_position(const asr_job *job);

/* Its layout is fixed. */
typedef struct asr_range {
    double start, end;
} asr_range;

/* The stretches so far, in order, that have no text although they may be speech: the model wrote
 * nothing there that could be trusted. They last until the recogniser's next step. */
ASR_API const asr_range *asr_job_left_out(const asr_job *job, size_t *count);

/* Before a job's first step: goes on from the `position` that a job with the same audio, model and
 * options had reached without a fault. It delivers just the segments that the other had not. The
 * audio before that is read again, but not recognised, except with the option "reference". */
ASR_API void asr_job_resume(asr_job *job, double position);

/* Cancels the job if it is still running. */
ASR_API void asr_job_free(asr_job *job);

/* ---- Speakers ---- */

/* With the option "speakers" or "voices", a job holds its segments back until it has heard the
 * whole recording, and then delivers them with their speakers. The first such job loads the
 * speaker models that its recogniser's "speaker-model" names. */
ASR_API bool asr_job_labels_speakers(const asr_job *job);

/* Downloads what the cache lacks of those models, if the options label speakers. Otherwise the
 * first job does. */
ASR_API asr_status asr_speakers_pull(const asr_options *options, asr_error *error);

/* Tells such a job, before its first step, that a file is a sample of this person's voice. */
ASR_API asr_status asr_job_add_voice(asr_job *job, const char *name, const char *path,
                                     asr_error *error);

/* The next of the segments that it holds back, with no speaker yet, or NULL. It lasts until the
 * recogniser's next step or the job's next asr_job_poll. */
ASR_API const asr_segment *asr_job_poll_draft(asr_job *job);

/* With asr_job_resume: gives it a copy of each draft of the other job, in order, so that it labels
 * and delivers them too. */
ASR_API asr_status asr_job_restore_draft(asr_job *job, const asr_segment *draft, asr_error *error);

/* Who speaks when, in order of their starts, once the first segment has been delivered or the job
 * has ended. They last as long as the job. */
ASR_API const asr_turn *asr_job_turns(const asr_job *job, size_t *count);

/* ---- Plots ---- */

typedef enum asr_plot_format {
    ASR_PLOT_PNG = 0,
    ASR_PLOT_SVG = 1, /* the same picture, with its tokens and times labelled */
    ASR_PLOT_NPY = 2, /* a NumPy record of "start", "spectrogram", "attention" and "tokens" */
} asr_plot_format;

/* Transcribes the first window of a file that holds any sound, with a job's options, and draws its
 * spectrogram above the cross-attention of each token. The recogniser's jobs wait meanwhile. The
 * caller passes `*bytes`, the content of a file in that format, to free(). */
ASR_API asr_status asr_plot(asr_recognizer *recognizer, const asr_options *options,
                            const char *path, asr_plot_format format, void **bytes, size_t *size,
                            asr_error *error);

#ifdef __cplusplus
}
#endif

#endif
