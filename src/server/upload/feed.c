#include "server/upload/feed.h"

#include <math.h>
#include <sys/param.h>

enum { MOST_CHANNELS = 16, BLOCK = ASR_SAMPLE_RATE / 10 };

static const char *name_of(const Feed *feed)
{
    return buffer_text(&feed->form->file_name);
}

static bool blame(const Feed *feed, Fault *fault)
{
    spool_blame(&feed->form->spool, name_of(feed), "file", fault);
    return false;
}

double feed_duration(const Feed *feed)
{
    double given = (double)feed->given / ASR_SAMPLE_RATE;
    return feed->audio ? fmax(given, feed->claimed_seconds) : given;
}

/* Again after every read, since a header may claim too little or nothing. */
static bool check_duration(const Feed *feed, int copies, Fault *fault)
{
    return feed_duration(feed) * copies <= feed->longest_seconds ||
           REFUSE(fault, FAULT_DURATION, "file",
                  "%.200s: longer than this server's limit of %d s%s", name_of(feed),
                  feed->longest_seconds, copies > 1 ? ", which counts each channel" : "");
}

bool feed_open(Feed *feed, Fault *fault)
{
    if (asr_audio_open(feed->options, feed->form->spool.path, &feed->audio, &fault->error))
        return blame(feed, fault);
    const char *notice = asr_audio_notice(feed->audio);
    if (notice) snprintf(feed->notice, sizeof feed->notice, "%s", notice);
    feed->channels = asr_audio_channels(feed->audio);
    feed->claimed_seconds = asr_audio_duration(feed->audio);
    return check_duration(feed, 1, fault);
}

/* A browser's recording so far ends within a block, and its text is wanted all the same. */
static bool take_break(Feed *feed, Fault *fault)
{
    if (fault->error.status != ASR_ERROR_FORMAT) return blame(feed, fault);
    if (feed->first_break.kind) return true;
    feed->first_break.error = fault->error;
    feed->before_break = feed->given;
    return !blame(feed, &feed->first_break);
}

static bool end(Feed *feed, Fault *fault)
{
    feed_close(feed);
    if (!feed->first_break.kind) return true;
    if (!feed->given) *fault = feed->first_break;
    bool goes_on = feed->given - feed->before_break > ASR_SAMPLE_RATE / 2;
    error_set(&feed->damage, ASR_OK, "%.800s; %s", feed->first_break.error.message,
              goes_on ? "the text goes on after the damage"
                      : "the text is of what came before that");
    return feed->given;
}

bool feed_read(Feed *feed, float *samples, size_t capacity, size_t *count, Fault *fault)
{
    for (*count = 0; *count < capacity && feed->audio;) {
        size_t size = 0;
        asr_status status =
            asr_audio_read(feed->audio, samples + *count, capacity - *count, &size, &fault->error);
        if (status ? !take_break(feed, fault) : !size && !end(feed, fault)) return false;
        *count += size;
        feed->given += (int64_t)size;
    }
    return check_duration(feed, 1, fault);
}

static bool write_block(Feed *channels, int count, Spool *wav, bool *has_more, Fault *fault)
{
    float samples[BLOCK], frames[BLOCK * MOST_CHANNELS] = {0};
    size_t longest = 0;
    for (int c = 0; c < count; c++) {
        size_t size = 0;
        if (!feed_read(&channels[c], samples, BLOCK, &size, fault) ||
            !check_duration(&channels[c], count, fault))
            return false;
        for (size_t i = 0; i < size; i++) frames[i * count + c] = samples[i];
        longest = MAX(longest, size);
    }
    *has_more = longest == BLOCK;
    return spool_write(wav, frames, longest * count * sizeof *frames, fault);
}

static bool open_channel(const Feed *whole, int index, asr_options **options, Feed *channel,
                         Fault *fault)
{
    char number[16];
    snprintf(number, sizeof number, "%d", index + 1);
    if (asr_options_copy(whole->options, options, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    *channel = (Feed){whole->form, *options, .longest_seconds = whole->longest_seconds};
    return fault_set_option(fault, NULL, *options, "channel", number) && feed_open(channel, fault);
}

bool feed_write_channels(Feed *feed, Spool *wav, Client *client, Fault *fault)
{
    int count = feed->channels;
    feed_close(feed);
    if (count > MOST_CHANNELS) {
        return REFUSE(fault, FAULT_AUDIO, "file",
                      "%.200s: has %d channels, and the limit for keeping them apart is %d",
                      name_of(feed), count, MOST_CHANNELS);
    }
    Feed channels[MOST_CHANNELS] = {0};
    asr_options *options[MOST_CHANNELS] = {0};
    bool ok = spool_open_wav(wav, count, fault);
    for (int c = 0; ok && c < count; c++)
        ok = open_channel(feed, c, &options[c], &channels[c], fault);
    for (bool has_more = true; ok && has_more;)
        ok = client_wait(client, -1, 0) && write_block(channels, count, wav, &has_more, fault);
    feed->given = channels[0].given;
    feed->damage = channels[0].damage;
    for (int c = 0; c < count; c++) {
        feed_close(&channels[c]);
        asr_options_free(options[c]);
    }
    return ok;
}

void feed_close(Feed *feed)
{
    asr_audio_free(feed->audio);
    feed->audio = NULL;
}
