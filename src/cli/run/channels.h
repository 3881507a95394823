/* The jobs of one recording, which is one for each channel if those are kept apart. */
#ifndef ASR_CLI_RUN_CHANNELS_H
#define ASR_CLI_RUN_CHANNELS_H

#include "cli/resume/channel.h"

typedef struct {
    int count;
    struct {
        Channel channel;
        const asr_segment *head; /* taken, and not yet passed on */
    } items[];
} Channels;

/* Fails with ASR_ERROR_USAGE for a pipe, since each job reads the recording for itself. */
bool channels_check_separable(const char *path, Error *error);

/* If they are `separate`, this changes the options "channel" and "no-bleed". */
Channels *channels_submit(asr_recognizer *recognizer, asr_options *options, const char *path,
                          bool separate, Error *error);

/* Straight after submitting: see channel_resume. Returns the seconds that all of them had done, or
 * 0 if they had finished. */
double channels_resume(Channels *channels, const Journal *journal, uint64_t key, bool saves_end);

/* The next segment in order of their starts, and its channel from 1, or NULL while a running job
 * could still give an earlier one. With `give_up`, no job is waited for. It lasts until the next
 * call. */
const asr_segment *channels_poll(Channels *channels, bool give_up, int *channel);

bool channels_running(const Channels *channels);

/* Fails with the first job's fault, if any has one. */
bool channels_check(const Channels *channels, Error *error);

/* These are like asr_job's: the mean position, the longest duration and the first known language.
 */
double channels_position(const Channels *channels);
double channels_duration(const Channels *channels);
const char *channels_language_name(const Channels *channels);

/* Accepts NULL. */
void channels_free(Channels *channels);

#endif
