#include "train/tasks/voice/samples.h"

#include <math.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text/markup.h"
#include "frontend/audio/sound_writer.h"
#include "plot/picture.h"
#include "synthesize/render.h"
#include "train/report/report.h"

#define LOUDEST_BAND 0.5f

static bool append_picture(HeatMap map, const char *description, Buffer *html, Error *error)
{
    Buffer png = {0};
    bool ok = picture_write_map(map, &png, error);
    buffer_printf(html,
                  "<figcaption>%s</figcaption><img alt='%s' style='width:100%%;height:200px' src='",
                  description, description);
    markup_append_png(html, &png);
    buffer_append_text(html, "'>\n");
    buffer_free(&png);
    return ok;
}

static bool encode_wav(const Buffer *samples, Buffer *wav, Error *error)
{
    FILE *file = file_open_scratch(error);
    if (!file) return false;
    SoundWriter *writer = sound_writer_open(fileno(file), "wav", error);
    bool ok = writer && sound_writer_add(writer, (const float *)samples->data,
                                         samples->size / sizeof(float), error);
    ok = sound_writer_close(writer, ok ? error : &(Error){0}) && ok;
    off_t size = lseek(fileno(file), 0, SEEK_END);
    char *bytes = ok && size > 0 ? buffer_extend(wav, (size_t)size) : NULL;
    ok = ok && ((bytes && pread(fileno(file), bytes, (size_t)size, 0) == size) ||
                FAIL_ERRNO(error, "a temporary file", "read"));
    fclose(file);
    return ok;
}

/* Empties the samples. */
static bool append_speech(const Buffer *frames, Buffer *samples, const char *description,
                          Buffer *html, Error *error)
{
    HeatMap map = {(const float *)frames->data,
                   (int)(frames->size / sizeof(SpeechFrame)),
                   SPECTRUM_BANDS,
                   FRAME_VALUES,
                   logf(SPECTRUM_FLOOR),
                   logf(LOUDEST_BAND)};
    Buffer wav = {0};
    buffer_append_text(html, "<figure>");
    bool ok = append_picture(map, description, html, error) && encode_wav(samples, &wav, error);
    buffer_append_text(html, "<audio controls src='");
    markup_append_data(html, "audio/wav", &wav);
    buffer_append_text(html, "'></audio></figure>\n");
    buffer_free(&wav);
    buffer_truncate(samples, 0);
    return ok;
}

bool sample_report(Context *context, const VoiceNetwork *network, const VoiceExample *example,
                   VoiceTexts text, const Buffer *alignment, Buffer *html, Error *error)
{
    int tokens = voice_token_count(text);
    Delivery delivery = {.speed = 1, .noise = true};
    Renderer renderer = {0};
    Buffer samples = {0};
    report_append_element(html, "h2", example->row->text);
    buffer_append_text(html, "<div class=figures>\n");
    buffer_append(&renderer.frames, example->frames.data, example->frames.size);
    bool ok =
        render_frames(&renderer, &network->bank, delivery, &samples, error) &&
        append_speech(&renderer.frames, &samples, "The recording, through the vocoder", html,
                      error) &&
        render_tokens(&renderer, context, network, text.tokens, tokens, delivery, &samples,
                      error) &&
        append_speech(&renderer.frames, &samples, "The voice, from the text alone", html, error);
    buffer_append_text(html, "<figure>");
    HeatMap map = {(const float *)alignment->data, example_frames(example), tokens, tokens, 0, 1};
    ok = ok && append_picture(map, "Alignment with the recording: tokens upwards, time across",
                              html, error);
    buffer_append_text(html, "</figure></div>\n");
    buffer_free(&samples);
    renderer_free(&renderer);
    return ok;
}
