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
 * The library never prints or exits, and ignores the program's locale. Strings are UTF-8 and times
 * are seconds. `options` and `layout` may be NULL for the defaults, and are copied, so they can be
 * changed or freed after the call. `error` may be NULL. Every `_free` accepts NULL. Structs that
 * the library hands out may gain fields at their end, so never allocate or copy one. */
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

typedef struct asr_language {
    const char *code, *name; /* "en" and "english" */
} asr_language;

/* Lists the languages that are known by name; NULL after the last. */
ASR_API const asr_language *asr_language_at(size_t index);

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
    int channel;          /* from 1 where a recording's channels are kept apart, and otherwise 0 */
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

/* Tells a live job that a turn is over. It delivers the words that it was holding back, and keeps
 * the audio as context for the next turn. That is done once asr_job_wants_audio holds again; audio
 * that is pushed sooner joins this turn. A word that it cannot yet make out may come with the next.
 */
ASR_API asr_status asr_job_flush(asr_job *job, asr_error *error);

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

/* How probable the model found that language in the first speech. It is 1 if there was no choice,
 * and 0 while the language is unknown. */
ASR_API double asr_job_language_probability(const asr_job *job);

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

/* ---- Recordings ---- */

/* The jobs of one recording, as one: a job for the mix, or one for each channel. It belongs to its
 * recogniser's thread, and is freed before it. */
typedef struct asr_recording asr_recording;

/* What is known of a recording only at its end. */
typedef struct asr_summary {
    const char *task, *language; /* NULL where unknown; the language is a name */
    double duration;
    const char *fault;         /* why the transcript is incomplete, or NULL */
    const asr_range *left_out; /* as asr_job_left_out */
    size_t left_out_count;
    const char *model;     /* as asr_job_model, or NULL */
    const asr_turn *turns; /* as asr_job_turns; none unless speakers were told by their voices */
    size_t turn_count;
} asr_summary;

/* Hears the mix of a file's channels. If `path` is NULL, push audio to its job. */
ASR_API asr_status asr_recording_submit(asr_recognizer *recognizer, const asr_options *options,
                                        const char *path, asr_recording **recording,
                                        asr_error *error);

/* As asr_job_submit_live. Push audio to its job. */
ASR_API asr_status asr_recording_submit_live(asr_recognizer *recognizer, const asr_options *options,
                                             double interval, asr_recording **recording,
                                             asr_error *error);

/* Hears each channel of a file by itself, without what leaks in from the others. Each is one
 * speaker, who is named by `names`, such as "Agent,Caller", or else by the option "voices", or is
 * numbered if the option "speakers" is set. `names` may be NULL. */
ASR_API asr_status asr_recording_submit_channels(asr_recognizer *recognizer,
                                                 const asr_options *options, const char *path,
                                                 const char *names, asr_recording **recording,
                                                 asr_error *error);

/* Finds, with no model, what that would refuse: a pipe, or a malformed list. Either may be NULL. */
ASR_API asr_status asr_channels_check(const char *path, const char *names, asr_error *error);

/* How many channels it keeps apart; 0 for the mix. */
ASR_API int asr_recording_channels(const asr_recording *recording);

/* Its jobs, from 0, to push audio to, add voices to, or ask about. It polls and frees them itself.
 * NULL after the last, and for one that a checkpoint has ended. */
ASR_API asr_job *asr_recording_job(asr_recording *recording, int index);

/* These are as for a job. Segments come in order of their starts, whatever their channel. The
 * position is the mean of the channels', and the status is the first fault among them. */
ASR_API const asr_segment *asr_recording_poll(asr_recording *recording);
ASR_API bool asr_recording_running(const asr_recording *recording);
ASR_API asr_status asr_recording_status(const asr_recording *recording, asr_error *error);
ASR_API double asr_recording_position(const asr_recording *recording);
ASR_API double asr_recording_duration(const asr_recording *recording);

/* For one that will not be finished: polls no longer wait for the channel that is behind. */
ASR_API void asr_recording_give_up(asr_recording *recording);

/* As far as it is known. It lasts until the next call, or the recogniser's next step. */
ASR_API const asr_summary *asr_recording_summary(asr_recording *recording);

/* A checkpoint is one line of text. One that `is_last` says that a job has ended. */
typedef void asr_save(void *user, const char *checkpoint, bool is_last);

/* Before its first step: takes the checkpoints of earlier runs, in order, and has `save` called
 * with each new one during a poll. They must be of the same audio, model and options. Any that are
 * damaged, or of another version, are passed over. Every segment is then delivered, but only the
 * rest is recognised. Returns the seconds that were done, or 0 if it had ended. */
ASR_API double asr_recording_resume(asr_recording *recording, const char *const *checkpoints,
                                    size_t count, asr_save *save, void *user);

ASR_API void asr_recording_free(asr_recording *recording);

/* ---- Formats ---- */

typedef struct asr_format {
    const char *name, *extension;
    bool is_binary;
    bool has_cues;       /* it is subtitles */
    bool needs_speakers; /* or channels in their place */
    bool stands_alone;   /* two recordings in it, one after the other, do not make one document */
    bool lists_failures; /* a recording that failed still has its entry */
} asr_format;

/* Lists the formats that transcripts are written in; NULL after the last. */
ASR_API const asr_format *asr_format_at(size_t index);

/* By its name or its extension, in any case. */
ASR_API asr_status asr_format_find(const char *name, const asr_format **format, asr_error *error);

/* One more, for a table that begins with ASR_ROWS_HEADER: a recording is a line of id and text. */
ASR_API const asr_format *asr_format_rows(void);
#define ASR_ROWS_HEADER "id\ttext\n"

/* How subtitles and paragraphs are set out. Its options have the names and values of the long flags
 * of `asr convert`, such as "line-length". */
typedef struct asr_layout asr_layout;

ASR_API const asr_option_info *asr_layout_option_at(size_t index);
ASR_API asr_status asr_layout_create(asr_layout **layout, asr_error *error);
ASR_API asr_status asr_layout_set(asr_layout *layout, const char *name, const char *value,
                                  asr_error *error);

/* A switch is 0 or 1. NAN if there is no such option. */
ASR_API double asr_layout_get(const asr_layout *layout, const char *name);

/* Subtitles that were read keep their cues, unless this is called or a rule of lines or times is
 * set. */
ASR_API void asr_layout_reflow(asr_layout *layout);
ASR_API bool asr_layout_reflows(const asr_layout *layout);

/* Finds a value that none of the formats would heed, or that cannot go with another. */
ASR_API asr_status asr_layout_check(const asr_layout *layout, const asr_format *const *formats,
                                    size_t count, asr_error *error);
ASR_API void asr_layout_free(asr_layout *layout);

/* Whether an option of layouts has any effect on the format. */
ASR_API bool asr_format_heeds(const asr_format *format, const char *option);

/* Whether jobs should have "word-times" for it. Otherwise the times of words are estimates. */
ASR_API bool asr_format_needs_word_times(const asr_format *format, const asr_layout *layout);

/* ---- Transcripts ---- */

/* All that was said in one recording. It owns copies of what it is given, and needs no model. Any
 * number of threads may read one. */
typedef struct asr_transcript asr_transcript;

/* Steps the recogniser until it has transcribed a file. A fault part-way gives a status and also a
 * transcript, of what came before it. */
ASR_API asr_status asr_transcribe(asr_recognizer *recognizer, const asr_options *options,
                                  const char *path, asr_transcript **transcript, asr_error *error);

/* Reads JSON, SubRip, WebVTT or a TextGrid, which its content tells apart; "-" is standard input.
 */
ASR_API asr_status asr_transcript_read(const char *path, asr_transcript **transcript,
                                       asr_error *error);

/* The same for a file's bytes. Errors begin with `name`. */
ASR_API asr_status asr_transcript_parse(const void *bytes, size_t size, const char *name,
                                        asr_transcript **transcript, asr_error *error);

/* The same for a file that may be JSON with a line for each of several recordings. The caller frees
 * each, and passes `*transcripts` to free(). */
ASR_API asr_status asr_transcripts_read(const char *path, asr_transcript ***transcripts,
                                        size_t *count, asr_error *error);

/* An empty one, with the count of asr_recording_channels. */
ASR_API asr_status asr_transcript_create(int channels, asr_transcript **transcript,
                                         asr_error *error);

/* Both take segments in order of their starts. `speaker` may be NULL; blank text adds nothing. */
ASR_API asr_status asr_transcript_add(asr_transcript *transcript, const asr_segment *segment,
                                      asr_error *error);
ASR_API asr_status asr_transcript_add_text(asr_transcript *transcript, double start, double end,
                                           const char *text, const char *speaker, asr_error *error);

/* Gives it a summary. `fault`, if it is not NULL, says why the transcript is incomplete. */
ASR_API asr_status asr_transcript_end(asr_transcript *transcript, const asr_summary *summary,
                                      const char *fault, asr_error *error);

/* How many cues of the file that it was read from had italics, colours or a position, which it
 * does not keep. */
ASR_API size_t asr_transcript_styled_cues(const asr_transcript *transcript);

/* Its recording's path, and its id in a manifest. Each is NULL where it is unknown. */
ASR_API const char *asr_transcript_audio(const asr_transcript *transcript);
ASR_API const char *asr_transcript_id(const asr_transcript *transcript);
ASR_API asr_status asr_transcript_set_source(asr_transcript *transcript, const char *audio,
                                             const char *id, asr_error *error);

/* Whether its segments are the cues of subtitles, with "\n" between their lines. */
ASR_API bool asr_transcript_has_cues(const asr_transcript *transcript);
ASR_API void asr_transcript_set_has_cues(asr_transcript *transcript, bool has_cues);

/* The first segment if `segment` is NULL, and otherwise the one after it; NULL after the last. In
 * one that was read, a figure that the file did not give may be NAN. */
ASR_API const asr_segment *asr_transcript_next(const asr_transcript *transcript,
                                               const asr_segment *segment);
ASR_API const asr_summary *asr_transcript_summary(const asr_transcript *transcript);

/* All of its text on one line, without names. The caller passes `*text` to free(). */
ASR_API asr_status asr_transcript_text(const asr_transcript *transcript, char **text,
                                       asr_error *error);

/* Finds what the format or the layout needs and it lacks: speakers, or words' probabilities. */
ASR_API asr_status asr_transcript_check(const asr_transcript *transcript, const asr_format *format,
                                        const asr_layout *layout, asr_error *error);

/* The content of a file, with a NUL after it. The caller passes `*bytes` to free(). */
ASR_API asr_status asr_transcript_write(const asr_transcript *transcript, const asr_format *format,
                                        const asr_layout *layout, char **bytes, size_t *size,
                                        asr_error *error);

/* Writes that as a file, which is replaced whole or not at all. Without a `format`, the extension
 * chooses one. It also makes both checks, of the layout and of the transcript. */
ASR_API asr_status asr_transcript_save(const asr_transcript *transcript, const char *path,
                                       const asr_format *format, const asr_layout *layout,
                                       asr_error *error);

ASR_API void asr_transcript_free(asr_transcript *transcript);

/* ---- Writers ---- */

/* Writes a format as the segments arrive, for a caller that should not wait for them all. */
typedef struct asr_writer asr_writer;

/* `audio` and `id` are as a transcript's, and `channels` is as asr_recording_channels. */
ASR_API asr_status asr_writer_create(const asr_format *format, const asr_layout *layout,
                                     const char *audio, const char *id, int channels,
                                     asr_writer **writer, asr_error *error);

/* Takes segments in order of their starts. asr_writer_take reports any failure. */
ASR_API void asr_writer_add(asr_writer *writer, const asr_segment *segment);

/* Before the end, if a later run will go on from here. What the rest of the recording could still
 * change is then left out, so that the finished document begins as this one does. */
ASR_API void asr_writer_will_resume(asr_writer *writer);

/* As asr_transcript_end. `summary` may be NULL. */
ASR_API void asr_writer_end(asr_writer *writer, const asr_summary *summary, const char *fault);

/* The bytes that have become ready since the last call, with a NUL after them. They last until the
 * writer's next call. */
ASR_API asr_status asr_writer_take(asr_writer *writer, const char **bytes, size_t *size,
                                   asr_error *error);

ASR_API void asr_writer_free(asr_writer *writer);

/* ---- Alignment ---- */

/* A text that already exists: a transcript, a script or subtitles. It takes its times from what a
 * model hears, and keeps its own words.
 *
 *     asr_script_read("talk.txt", false, &script, &error);
 *     asr_script_set_options(script, options, &error);
 *     asr_transcribe(recognizer, options, "talk.flac", &heard, &error);
 *     asr_script_align(script, heard, &aligned, &error); */
typedef struct asr_script asr_script;

/* Unless it is `verbatim`, names become speakers, and headings, directions and passages that were
 * not spoken are left out. "-" is standard input. */
ASR_API asr_status asr_script_read(const char *path, bool verbatim, asr_script **script,
                                   asr_error *error);

/* The same for the bytes of a text file. Errors begin with `name`, whose extension counts as a
 * file's does. */
ASR_API asr_status asr_script_parse(const void *bytes, size_t size, const char *name, bool verbatim,
                                    asr_script **script, asr_error *error);

/* The text as it was read, and its format if it is subtitles, or NULL. */
ASR_API const char *asr_script_text(const asr_script *script);
ASR_API const asr_format *asr_script_format(const asr_script *script);

/* Changes a job's options to what aligning needs, and notes the "start" among them. */
ASR_API asr_status asr_script_set_options(asr_script *script, asr_options *options,
                                          asr_error *error);

/* Times it, once. What `*aligned` has as left out is the speech that the text lacks. Subtitles that
 * are then written in their own format change in nothing but their times. */
ASR_API asr_status asr_script_align(asr_script *script, const asr_transcript *heard,
                                    asr_transcript **aligned, asr_error *error);

/* After that: the share of its characters that were heard, from 0 to 1. */
ASR_API double asr_script_matched(const asr_script *script);

/* After that: gives a line for each passage that only the text or only the recording has, and warns
 * if the two seem not to belong together. `audio` is what the lines call the recording. */
ASR_API void asr_script_report(const asr_script *script, const char *audio, asr_notify *notify,
                               void *user);

ASR_API void asr_script_free(asr_script *script);

/* ---- Scoring ---- */

/* Its options have the names and values of the long flags of `asr score`. With "json", a report is
 * for programs. */
typedef struct asr_scorer asr_scorer;

ASR_API const asr_option_info *asr_scorer_option_at(size_t index);
ASR_API asr_status asr_scorer_create(asr_scorer **scorer, asr_error *error);
ASR_API asr_status asr_scorer_set(asr_scorer *scorer, const char *name, const char *value,
                                  asr_error *error);

/* `paths` are the references and then one or two systems' hypotheses, each a file or a folder.
 * Warnings go to `notify`, which may be NULL. The caller passes `*report` to free(). */
ASR_API asr_status asr_score_files(const asr_scorer *scorer, const char *const *paths, size_t count,
                                   asr_notify *notify, void *user, char **report, asr_error *error);

/* The same for `count` pairs of texts, which are numbered from 1. */
ASR_API asr_status asr_score_texts(const asr_scorer *scorer, const char *const *references,
                                   const char *const *hypotheses, size_t count, char **report,
                                   asr_error *error);

ASR_API void asr_scorer_free(asr_scorer *scorer);

/* ---- Synthesis ---- */

/* What `asr train voice` makes, and the text that it is speaking. It belongs to one thread at a
 * time, and starts none.
 *
 *     asr_voice_open("my-voice", NULL, NULL, &voice, &error);
 *     asr_voice_push(voice, text, strlen(text), true, &error);
 *     for (const asr_speech *s; asr_voice_next(voice, &s, &error) == ASR_OK && s;)
 *         play(s->samples, s->count);
 */
typedef struct asr_voice asr_voice;

/* A sentence, or a phrase of a long one, after any pause that comes before it. */
typedef struct asr_speech {
    const float *samples; /* mono, in [-1, 1], at ASR_SAMPLE_RATE */
    size_t count;
    const char *text; /* of the sentence that it begins; "" for a later phrase */
} asr_speech;

/* `notify` may be NULL. It is told once of each character that the voice never saw. */
ASR_API asr_status asr_voice_open(const char *folder, asr_notify *notify, void *user,
                                  asr_voice **voice, asr_error *error);

/* Sets "speed", "seed", "no-noise", "language" or "pronouncer", as the flags of `asr speak` do. */
ASR_API asr_status asr_voice_set(asr_voice *voice, const char *name, const char *value,
                                 asr_error *error);

/* Adds bytes to the text, which `last` ends. They may be divided anywhere, to the same sound. */
ASR_API asr_status asr_voice_push(asr_voice *voice, const char *text, size_t size, bool last,
                                  asr_error *error);

/* Speaks the next sentence. `*speech` lasts until the next call with this voice. It is NULL when
 * more text is needed, or when an ended text has all been spoken, and then another may begin. An
 * ended text with nothing to say is an ASR_ERROR_FORMAT. An error drops the rest of the text. */
ASR_API asr_status asr_voice_next(asr_voice *voice, const asr_speech **speech, asr_error *error);

/* Drops the rest of the text. */
ASR_API void asr_voice_cancel(asr_voice *voice);

/* Passes the spectra of a recording, of up to 600 s, through the vocoder. That is the best that a
 * voice could sound. */
ASR_API asr_status asr_voice_resynthesize(asr_voice *voice, const float *samples, size_t count,
                                          const asr_speech **speech, asr_error *error);

ASR_API void asr_voice_free(asr_voice *voice);

/* Writes such samples as a file. */
typedef struct asr_sound_writer asr_sound_writer;

/* Lists the formats by their extensions, such as "wav" and "opus"; NULL after the last. */
ASR_API const char *asr_sound_format_at(size_t index);

/* The descriptor is of an empty file that can seek, and stays the caller's. */
ASR_API asr_status asr_sound_writer_open(int descriptor, const char *format,
                                         asr_sound_writer **writer, asr_error *error);
ASR_API asr_status asr_sound_writer_add(asr_sound_writer *writer, const float *samples,
                                        size_t count, asr_error *error);

/* Completes the file, and frees the writer whether or not that works. Accepts NULL. */
ASR_API asr_status asr_sound_writer_close(asr_sound_writer *writer, asr_error *error);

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

/* ---- Serving ---- */

/* For a program whose recogniser must never keep its clients waiting. */

/* Opens the further models that jobs could need, as far as they are in the cache. No job then
 * downloads or packs one: it gets the best of these. The options give only their reporter. */
ASR_API asr_status asr_model_preload(asr_model *model, const asr_options *options,
                                     asr_error *error);

/* A file's samples, for asr_job_push. Like the next two, it belongs to one thread at a time, which
 * need not be a recogniser's. It heeds "track", "language", "channel" and "no-bleed". */
typedef struct asr_audio asr_audio;

ASR_API asr_status asr_audio_open(const asr_options *options, const char *path, asr_audio **audio,
                                  asr_error *error);

/* Only before the first read. */
ASR_API asr_status asr_audio_seek(asr_audio *audio, double seconds, asr_error *error);

/* `*count` is 0 at the end. A recording that breaks off gives every sample before the break, and
 * then fails with ASR_ERROR_FORMAT. Reading on gives what ffmpeg finds after the damage, if any. */
ASR_API asr_status asr_audio_read(asr_audio *audio, float *samples, size_t capacity, size_t *count,
                                  asr_error *error);

/* As for a job, except that the duration is only its header's claim, or 0. */
ASR_API double asr_audio_duration(const asr_audio *audio);
ASR_API int asr_audio_channels(const asr_audio *audio);
ASR_API const char *asr_audio_notice(const asr_audio *audio);
ASR_API void asr_audio_free(asr_audio *audio);

/* Converts a stream of mono samples to ASR_SAMPLE_RATE. */
typedef struct asr_resampler asr_resampler;

ASR_API asr_status asr_resampler_create(int rate, asr_resampler **resampler, asr_error *error);

/* `*out` lasts until the next call. A little is held back until `samples` is NULL, which ends the
 * stream. */
ASR_API asr_status asr_resampler_run(asr_resampler *resampler, const float *samples, size_t count,
                                     const float **out, size_t *out_count, asr_error *error);
ASR_API void asr_resampler_free(asr_resampler *resampler);

/* Finds speech in a stream as it arrives, to tell where a turn begins and ends. */
typedef struct asr_detector asr_detector;

ASR_API asr_status asr_detector_create(asr_detector **detector, asr_error *error);

/* Takes up to a few seconds at ASR_SAMPLE_RATE. `threshold` is from 0 to 1: jobs use 0.5, and a
 * higher one asks for clearer speech. */
ASR_API asr_status asr_detector_push(asr_detector *detector, const float *samples, size_t count,
                                     double threshold, asr_error *error);

/* The speech in the last push and the second before it, in order, with times from the first push.
 * The next push judges that second again. */
ASR_API const asr_range *asr_detector_speech(const asr_detector *detector, size_t *count);
ASR_API void asr_detector_free(asr_detector *detector);

#ifdef __cplusplus
}
#endif

#endif
