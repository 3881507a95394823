#include "transcribe/decoders.h"

#include <math.h>

#include "transcribe/idle_options.h"

static const struct {
    int decoder;
    const char *alone, *with_ctc;
} writers[] = {
    [WRITER_ATTENTION] = {DECODER_ATTENTION, "attention", "attention, ctc, joint"},
    [WRITER_TRANSDUCER] = {DECODER_TRANSDUCER, "transducer", "transducer, ctc"},
    [WRITER_CMLM] = {DECODER_CMLM, "cmlm", "cmlm, ctc"},
    [WRITER_ONE_PASS] = {DECODER_ONE_PASS, "one-pass", "one-pass, ctc"},
    [WRITER_MASK_CTC] = {DECODER_MASK_CTC, "mask-ctc", "mask-ctc, ctc"},
};

const char *decoders_of(const TransformerConfig *config)
{
    return config->ctc ? writers[config->writer].with_ctc : writers[config->writer].alone;
}

static bool check_model(const Settings *settings, const TransformerConfig *config, Error *error)
{
    int decoder = settings->decoder;
    if (!config->ctc &&
        (decoder == DECODER_CTC || decoder == DECODER_JOINT || settings->ctc_weight > 0)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "this model has no CTC head, so its only decoder is %s; leave out "
                    "decoder and ctc-weight",
                    decoders_of(config));
    }
    int head = decoder == DECODER_JOINT ? DECODER_ATTENTION : decoder;
    return decoder == DECODER_AUTO || decoder == DECODER_CTC ||
           head == writers[config->writer].decoder ||
           FAIL(error, ASR_ERROR_USAGE,
                "decoder: this model was not trained with that one; it has %s",
                decoders_of(config));
}

/* A view would need the earlier layers kept as well. */
static bool takes_chunks(const Settings *settings, const TransformerConfig *config)
{
    return settings->live_frames && config->chunk && !config->views;
}

bool settings_stream_chunks(const Settings *settings, const Model *model)
{
    const TransformerConfig *config = &model->network->config;
    return takes_chunks(settings, config) &&
           (settings->decoder == DECODER_TRANSDUCER ||
            (settings->decoder == DECODER_ATTENTION && cross_has_stops(&config->cross)));
}

bool settings_choose_decoder(Settings *settings, const Model *model, Error *error)
{
    const TransformerConfig *config = &model->network->config;
    bool attends = config->writer == WRITER_ATTENTION;
    /* CTC scores a text against all of the audio, which live text does not have yet. */
    bool alone = !attends || (takes_chunks(settings, config) && cross_has_stops(&config->cross) &&
                              isnan(settings->ctc_weight));
    if (settings->decoder == DECODER_AUTO && alone)
        settings->decoder = writers[config->writer].decoder;
    int decoder = settings->decoder == DECODER_AUTO ? DECODER_JOINT : settings->decoder;
    if (!check_model(settings, config, error) ||
        !idle_options_check_model(settings, model, decoder, error))
        return false;
    if (isnan(settings->length_scale)) settings->length_scale = model->length_scale;
    if (settings->decoder == DECODER_CTC) return true;
    if (isnan(settings->ctc_weight)) settings->ctc_weight = model->ctc_weight;
    if (!attends) return true;

    bool joint = settings->decoder != DECODER_ATTENTION && settings->ctc_weight > 0 &&
                 settings->temperature == 0;
    settings->decoder = joint ? DECODER_JOINT : DECODER_ATTENTION;
    /* CTC already charges for speech that a short hypothesis leaves out. */
    if (joint && isnan(settings->length_penalty)) settings->length_penalty = 0;
    return true;
}
