#include "train/tasks/recognition/idle_keys.h"

#include <string.h>

#include "base/options/option_text.h"

static bool lists(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && strncmp(words, word, length) == 0) return true;
        words += length + strspn(words + length, " ");
    }
    return false;
}

const char *key_rules_apply(const KeyRule *rules, size_t count, const Option *key,
                            const void *config)
{
    if (lists("0 none", option_text(key, config).text)) return NULL;
    for (const KeyRule *rule = rules; rule < rules + count; rule++) {
        if (!rule->acts && lists(rule->keys, key->info.name)) return rule->needs;
    }
    return NULL;
}

const char *train_key_needs(const Option *key, const void *config)
{
    const TrainConfig *c = config;
    const TransformerConfig *network = &c->model.network;
    const Objective *objective = &c->objective;
    int head = network->head;
    bool text = network->source == SOURCE_TEXT, has_stack = head != HEAD_TRANSDUCER;
    bool one_hypothesis = head == HEAD_ONE_PASS || head == HEAD_MASK_CTC;
    const KeyRule rules[] = {
        {"mel_bins stem stem_channels subsampling longest_seconds window_seconds batch_seconds "
         "copy_distractors speed join frequency_masks frequency_mask_width time_masks_per_second "
         "time_mask_width",
         !text, "source=audio"},
        {"longest_characters batch_characters source_merges copy_rarity", text, "source=text"},
        {"source_merges", c->vocabulary > 0, "vocabulary above 0"},
        {"stem_channels", network->stem != STEM_1D, "stem=2d or separable"},
        {"norm", has_stack || !is_conformer(network),
         "a decoder other than transducer, or encoder_positions other than relative"},
        {"decoder_layers decoder_heads decoder_feed_forward decoder_positions decoder_context "
         "text_only_layers label_smoothing guide guide_weight guide_layers guide_heads "
         "guide_diagonal_weight guide_diagonal_width guide_diagonal_fade guide_ctc_width "
         "guide_ctc_doubt",
         has_stack, "a decoder other than transducer"},
        {"location_taps", network->cross.kind == ATTENTION_LOCATION, "attention=location"},
        {"chunk_width", network->cross.kind == ATTENTION_CHUNK, "attention=chunk"},
        {"stop_heads stop_spread stop_noise quantity_weight head_drop",
         cross_has_stops(&network->cross), "attention=hard, chunk or lookback"},
        {"copy_distractors copy_rarity", network->copies, "copy=true"},
        {"row_length", head == HEAD_ONE_PASS, "decoder=one-pass"},
        {"length_scale", head == HEAD_CMLM, "decoder=cmlm"},
        {"length_weight", writes_at_once(network), "decoder=cmlm, one-pass or mask-ctc"},
        {"decode_ctc_weight", objective->ctc_weight > 0 && objective->ctc_weight < 1,
         "ctc_weight between 0 and 1"},
        {"decode_ctc_weight", head == HEAD_ATTENTION || head == HEAD_MASK_CTC,
         "decoder=attention or mask-ctc"},
        {"valid_beam", !one_hypothesis || c->valid_beam == 1,
         "decoder=attention, transducer or cmlm"},
        {"guide_weight guide_layers guide_heads", objective->guide != GUIDE_NONE,
         "guide=diagonal or ctc"},
        {"guide_diagonal_weight guide_diagonal_width guide_diagonal_fade",
         objective->guide == GUIDE_DIAGONAL, "guide=diagonal"},
        {"guide_ctc_width guide_ctc_doubt", objective->guide == GUIDE_CTC, "guide=ctc"},
        {"updates", !c->loop.epochs, "epochs=0"},
        {"frequency_mask_width", c->loader.frequency_masks > 0, "frequency_masks above 0"},
        {"time_mask_width", c->loader.time_masks_per_second > 0, "time_masks_per_second above 0"},
    };
    return key_rules_apply(rules, COUNT_OF(rules), key, config);
}

bool idle_keys_check(const OptionTable *keys, const void *user, KeyNeeds *needs,
                     char *const *overrides, int count, Error *error)
{
    for (const Option *key = keys->options; key < keys->options + keys->count; key++) {
        size_t length = strlen(key->info.name);
        for (int i = 0; i < count; i++) {
            if (strncmp(overrides[i], key->info.name, length) != 0 || overrides[i][length] != '=')
                continue;
            const char *lacking = needs(key, user);
            if (lacking) return FAIL(error, ASR_ERROR_USAGE, IDLE_KEY, key->info.name, lacking);
        }
    }
    return true;
}
