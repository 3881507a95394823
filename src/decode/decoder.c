#include "decode/decoder.h"

#include <math.h>
#include <string.h>

#include "decode/idle_options.h"

#define DECODER_ROW(symbol, name) {&(symbol), name},
static const struct {
    const Decoder *decoder;
    const char *name;
} decoders[] = {DECODER_LIST(DECODER_ROW)};

const Decoder *decoder_named(const Settings *settings)
{
    return settings->decoder_choice ? decoders[settings->decoder_choice - 1].decoder : NULL;
}

bool decoder_takes(const Decoder *decoder, const char *option)
{
    char word[32];
    snprintf(word, sizeof word, " %s ", option);
    return strstr(decoder->options, word);
}

DecoderNames decoders_of(const Model *model)
{
    DecoderNames names = {""};
    for (const Decoder *const *own = model->decoders; *own; own++) {
        size_t used = strlen(names.text), i = 0;
        while (decoders[i].decoder != *own) i++;
        snprintf(names.text + used, sizeof names.text - used, "%s%s", used ? ", " : "",
                 decoders[i].name);
    }
    return names;
}

static bool check_model(const Settings *settings, const Model *model, Error *error)
{
    const Decoder *named = decoder_named(settings), *const *own = model->decoders;
    while (*own && *own != named) own++;
    bool is_lacking = named && !*own;
    if (!model->network->config.ctc &&
        ((is_lacking && named->needs_ctc) || settings->ctc_weight > 0)) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "this model has no CTC head, so its only decoder is %s; leave out "
                    "decoder and ctc-weight",
                    decoders_of(model).text);
    }
    return !is_lacking || FAIL(error, ASR_ERROR_USAGE,
                               "decoder: this model was not trained with that one; it has %s",
                               decoders_of(model).text);
}

/* A view would need the earlier layers kept as well. */
bool decoder_streams_chunks(const Decoder *decoder, const Settings *settings, const Model *model)
{
    const TransformerConfig *config = &model->network->config;
    return settings->live_frames && config->chunk && !config->views && decoder->streams &&
           decoder->streams(config);
}

static double default_phrase_bonus(const Decoder *decoder, const Model *model)
{
    /* One that follows the frames cannot add a phrase where nothing was said. */
    if (!decoder->ask) return USUAL_PHRASE_BONUS;
    /* A pointer has already weighed the list, and makes a phrase cost almost nothing once it is
     * begun. With a bonus on top, one that was never said would be a gain. */
    const TransformerConfig *config = &model->network->config;
    if (config->copies && config->source == SOURCE_AUDIO) return 0;
    return model->phrase_bonus > 0 ? model->phrase_bonus : USUAL_PHRASE_BONUS;
}

bool settings_choose_decoder(Settings *settings, const Model *model, Error *error)
{
    if (!check_model(settings, model, error)) return false;
    const Decoder *decoder =
        settings->decoder_choice ? decoder_named(settings) : model->default_decoder;
    if (decoder->settle) decoder = decoder->settle(settings, model);
    settings->decoder = decoder;
    if (isnan(settings->phrase_bonus))
        settings->phrase_bonus = default_phrase_bonus(decoder, model);
    return idle_options_check_model(settings, model, decoder, error);
}
