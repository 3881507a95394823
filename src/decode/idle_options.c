#include "decode/idle_options.h"

#include <math.h>

#include "decode/decoder.h"

typedef struct {
    const char *option;
    bool idle;
    const char *reason;
} OptionRule;

#define FOR_AUDIO "is for audio, and this model reads text"
#define FOR_SEARCH "steers the attention decoder's search, which this decoder does not use"
#define NOT_LIVE "cannot go with live text, which follows the speech"

static bool apply(const Settings *settings, const OptionRule *rules, size_t count, Error *error)
{
    for (const OptionRule *rule = rules; rule < rules + count; rule++) {
        if (rule->idle && settings_given(settings, rule->option))
            return FAIL(error, ASR_ERROR_USAGE, "%s %s; leave it out", rule->option, rule->reason);
    }
    return true;
}

/* `decoder` is NULL while the model is not known, and then it may be any. */
static bool check_decoder(const Settings *s, const Decoder *decoder, Error *error)
{
    if (!decoder) return true;
    const OptionRule rules[] = {
        {"ctc-weight", s->ctc_weight != decoder->ctc_share,
         "is for the joint decoder and mask-ctc"},
        {"passes", s->passes != 1, "is for the cmlm and mask-ctc decoders"},
        {"length-scale", true, "is for the cmlm decoder"},
        {"mask-threshold", true, "is for the mask-ctc decoder"},
        {"nbest", s->nbest > 1, "needs a beam, and this decoder gives one hypothesis"},
        {"beam", s->beam > 1,
         "is for the attention, joint, transducer and cmlm decoders, and this one has no search"},
        {"temperature", s->temperature > 0, "is for the attention decoder"},
        {"seed", true, "is for the attention decoder's sampling"},
        {"phrases", true, "steers a search, and this decoder takes none"},
        {"lm", true, FOR_SEARCH},
        {"length-penalty", true, FOR_SEARCH},
        {"attention", s->attention == GUARD_MONOTONIC, FOR_SEARCH},
    };
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        if (!decoder_takes(decoder, rules[i].option) && !apply(s, &rules[i], 1, error))
            return false;
    }
    const OptionRule hotwords = {"hotwords", !decoder_takes(decoder, "phrases"), FOR_SEARCH};
    return apply(s, &hotwords, 1, error);
}

/* A seed may go with any temperature that is given, so that a series of runs can include 0. */
static bool may_sample(const Settings *s, bool falls_back)
{
    return settings_given(s, "temperature") || (falls_back && !s->no_fallback && !s->live_frames);
}

bool idle_options_check(const Settings *s, Error *error)
{
    bool live = s->live_frames;
    const OptionRule rules[] = {
        {"lm-weight", !s->lm, "needs lm, a language model to weigh"},
        {"word-bonus", !s->lm, "needs lm, a language model"},
        {"no-bleed", s->no_bleed && !s->channel, "needs channel, the one to hear"},
        {"phrase-bonus", !s->phrases && !s->hotwords, "needs phrases, a file of names to favour"},
        {"seed", !may_sample(s, true), "needs a temperature where there is no fallback"},
        {"temperature", s->temperature > 0 && s->ctc_weight > 0,
         "is for the attention decoder alone, so it cannot go with ctc-weight"},
        {"mixed-languages", s->mixed_languages && (s->no_vad || s->reference),
         "needs the speech detector's pauses, so it cannot go with no-vad or reference"},
        {"attention", s->attention == GUARD_MONOTONIC && s->reference,
         "monotonic cannot go with no-vad, reference or translate"},
        {"vad", s->vad && (s->no_vad || s->reference), "cannot go with no-vad or reference"},
        {"vad-pause", s->no_vad || s->reference || live,
         "cannot go with no-vad, reference or live text"},
        {"reference", live && s->reference, NOT_LIVE},
        {"no-vad", live && s->no_vad, NOT_LIVE},
        {"mixed-languages", live && s->mixed_languages, NOT_LIVE},
        {"nbest", live && s->nbest > 1, NOT_LIVE},
        {"end", live, NOT_LIVE},
        {"lm", live, NOT_LIVE},
        {"speakers", live && settings_label_speakers(s), NOT_LIVE},
        {"voices", live && settings_label_speakers(s), NOT_LIVE},
    };
    return apply(s, rules, COUNT_OF(rules), error) && check_decoder(s, decoder_named(s), error);
}

bool idle_options_check_model(const Settings *s, const Model *model, const Decoder *decoder,
                              Error *error)
{
    bool text = model->network->config.source == SOURCE_TEXT;
    bool guarded_live = s->live_frames && model->family->guarded;
    const OptionRule rules[] = {
        {"seed", !may_sample(s, model->family->falls_back),
         "needs a temperature, since this model has no fallback"},
        {"length-penalty", s->beam == 1 && !model->family->searches_to_proof,
         "needs a beam above 1, with hypotheses to rank"},
        {"task", guarded_live && s->task == TASK_TRANSLATE, "translate " NOT_LIVE},
        {"attention", guarded_live && s->attention == GUARD_FREE, "free " NOT_LIVE},
        {"attention", text && s->attention == GUARD_MONOTONIC, "monotonic " FOR_AUDIO},
        {"no-fallback", model->family->places_tokens,
         "is for Whisper, since this model has no fallback"},
        {"full-context", model->family->places_tokens,
         "is for Whisper, since this model pads nothing"},
        {"vad-pause", !model->family->vad_by_default && !s->vad, "needs vad, for this model"},
        {"word-times", text && s->word_times, FOR_AUDIO},
        {"mixed-languages", text && s->mixed_languages, FOR_AUDIO},
        {"vad", text && s->vad, FOR_AUDIO},
        {"no-vad", text && s->no_vad, FOR_AUDIO},
        {"full-context", text && s->full_context, FOR_AUDIO},
        {"start", text && s->start > 0, FOR_AUDIO},
        {"end", text, FOR_AUDIO},
        {"track", text, FOR_AUDIO},
        {"channel", text, FOR_AUDIO},
        {"speakers", text && settings_label_speakers(s), FOR_AUDIO},
        {"voices", text && settings_label_speakers(s), FOR_AUDIO},
    };
    return apply(s, rules, COUNT_OF(rules), error) && check_decoder(s, decoder, error);
}
