#include "server/upload/upload.h"

#include <string.h>

#include "server/clock.h"

enum { FED_AT_ONCE = 2 * ASR_SAMPLE_RATE };

/* It goes in a header, which clients and proxies allow only a few KB. */
enum { MOST_REMARK_BYTES = 1500 };

static void remark(Buffer *line, const char *text)
{
    if (!*text || strstr(buffer_text(line), text)) return;
    const char *kept = line->size + strlen(text) > MOST_REMARK_BYTES ? "and more" : text;
    if (kept == text || !strstr(buffer_text(line), kept))
        buffer_printf(line, "%s%s", line->size ? " | " : "", kept);
}

static bool choose_model(Upload *upload, int *model)
{
    Error warning;
    const Form *form = &upload->form;
    if (!service_choose_model(upload->service, form_value(form, FIELD_MODEL), model, &warning,
                              upload->fault))
        return false;
    remark(&upload->warning, warning.message);
    if (!form->passed_over.size) return true;
    error_set(&warning, ASR_OK, "unknown fields were passed over: %s", form->passed_over.data);
    remark(&upload->warning, warning.message);
    return true;
}

/* Reads a block, and gives it to the order, which is submitted first if `wish` is given. */
static bool feed_block(Upload *upload, const OrderWish *wish)
{
    Engine *engine = upload->service->engine;
    float samples[FED_AT_ONCE];
    size_t count = 0;
    if (!feed_read(&upload->feed, samples, COUNT_OF(samples), &count, upload->fault)) return false;
    if (wish) upload->is_submitted = engine_submit(engine, &upload->order, *wish, upload->fault);
    if (!upload->is_submitted) return false;
    engine_feed(engine, &upload->order, samples, count);
    if (!upload->feed.audio) engine_end_audio(engine, &upload->order);
    return true;
}

bool upload_start(Upload *upload, Errand errand)
{
    const ServerSettings *settings = &upload->service->settings;
    Form *form = &upload->form;
    Fault *fault = upload->fault;
    client_hold(upload->client);
    upload->started = clock_seconds();
    if (asr_options_copy(settings->options, &upload->options, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    OrderWish wish = {.options = upload->options, .known = &form->known};
    upload->feed =
        (Feed){form, upload->options, .longest_seconds = settings->limits.duration_seconds};
    if (!choose_model(upload, &wish.model) ||
        !fields_apply(form, errand, &upload->plan, upload->options, fault) ||
        !known_speakers_decode(&form->known, fault) || !feed_open(&upload->feed, fault))
        return false;
    upload->answer = (Answer){upload->plan.shape, .known = &form->known};
    remark(&upload->notice, upload->feed.notice);
    if (!upload->plan.keeps_channels_apart) return feed_block(upload, &wish);

    wish.channels_path = upload->channels.path;
    wish.channel_names = form_value(form, FIELD_CHANNEL_NAMES);
    /* The copy has only the track that was chosen. */
    upload->is_submitted =
        feed_write_channels(&upload->feed, &upload->channels, upload->client, fault) &&
        fault_set_option(fault, NULL, upload->options, "track", "1") &&
        engine_submit(upload->service->engine, &upload->order, wish, fault);
    return upload->is_submitted;
}

static void add_segment(void *user, const asr_segment *segment)
{
    Upload *upload = user;
    answer_add(&upload->answer, segment, feed_duration(&upload->feed));
}

static void add_remark(void *user, const char *line)
{
    Error clean;
    error_set(&clean, ASR_OK, "%s", line);
    remark(user, clean.message);
}

/* Gives the transcript that the answer is made of, which the caller frees. */
static bool finish_transcript(Upload *upload, Buffer *warning, asr_transcript **result,
                              Error *error)
{
    const char *name = buffer_text(&upload->form.file_name);
    asr_transcript *heard = *result = upload->order.transcript;
    upload->order.transcript = NULL;
    asr_summary summary = *asr_transcript_summary(heard);
    /* OpenAI gives the language of the text, not of the speech. */
    if (strcmp(summary.task, "translate") == 0) summary.language = "english";
    if (asr_transcript_end(heard, &summary, NULL, error) ||
        asr_transcript_set_source(heard, name, NULL, error))
        return false;
    if (!upload->plan.script) return true;
    bool ok = asr_script_align(upload->plan.script, heard, result, error) == ASR_OK;
    asr_transcript_free(heard);
    if (!ok) return false;
    asr_script_report(upload->plan.script, name, add_remark, warning);
    for (const asr_segment *segment = NULL; (segment = asr_transcript_next(*result, segment));)
        add_segment(upload, segment);
    return true;
}

static bool finish(Upload *upload)
{
    Fault *fault = upload->fault;
    Buffer warning = {0};
    asr_transcript *transcript = NULL;
    remark(&warning, upload->feed.damage.message);
    fault->error = upload->order.failure;
    bool ok = !fault->error.status &&
              finish_transcript(upload, &warning, &transcript, &fault->error) &&
              answer_end(&upload->answer, transcript, warning.data, &fault->error);
    remark(&upload->warning, buffer_text(&warning));
    asr_transcript_free(transcript);
    buffer_free(&warning);
    if (ok) {
        metrics_time(&upload->service->metrics, TIMING_REQUEST, clock_seconds() - upload->started);
    } else if (!known_speakers_blame(&upload->form.known, fault)) {
        spool_blame(&upload->channels, buffer_text(&upload->form.file_name), "file", fault);
    }
    return ok;
}

bool upload_advance(Upload *upload, int milliseconds)
{
    bool feeds = upload->feed.audio && upload->news.has_room;
    bool ok = (!feeds || feed_block(upload, NULL)) &&
              client_wait(upload->client, upload->order.news, feeds ? 0 : milliseconds);
    if (ok) {
        upload->news = engine_collect(upload->service->engine, &upload->order,
                                      upload->plan.script ? NULL : add_segment, upload);
        if (upload->news.stage != ORDER_WAITING) remark(&upload->notice, upload->order.notice);
        if (upload->news.stage != ORDER_DONE) return true;
        ok = finish(upload);
    }
    upload_release(upload);
    return ok;
}

void upload_release(Upload *upload)
{
    if (upload->is_submitted) engine_withdraw(upload->service->engine, &upload->order);
    feed_close(&upload->feed);
    spool_close(&upload->channels);
    asr_script_free(upload->plan.script);
    asr_options_free(upload->options);
    form_free(&upload->form);
    if (upload->has_place) upload->service->places--;
    *upload =
        (Upload){upload->service,          upload->client, upload->fault,  .news.stage = ORDER_DONE,
                 .answer = upload->answer, upload->notice, upload->warning};
}

void upload_free(Upload *upload)
{
    upload_release(upload);
    answer_free(&upload->answer);
    buffer_free(&upload->notice);
    buffer_free(&upload->warning);
}
