#include "train/tasks/recognition/config.h"

#include <assert.h>
#include <limits.h>
#include <math.h>
#include <sys/param.h>

#include "search/search.h"
#include "text/tokenizer/vocabulary.h"
#include "train/tasks/key_table.h"

#define KEYS_OF TrainConfig

#define POSITION_CHOICES "learned|sinusoidal|rotary"
enum { FRAMES_PER_SECOND = 100, MOST_CHARACTERS_PER_SECOND = 30, SHORTEST_TEXT_LIMIT = 64 };

/* The defaults are in models/native/presets/tiny.ini. */
static const Option keys[] = {
    CHOICE("source", model.network.source, "audio|text", "what the encoder reads"),
    CHOICE("decoder", model.network.head, "attention|transducer|cmlm|one-pass|mask-ctc",
           "what writes the text"),
    WHOLE("mel_bins", model.network.mel_bins, 8, 128, "bands in the spectrogram"),
    CHOICE("stem", model.network.stem, "1d|2d|separable",
           "convolve over time, or time and frequency, the last in FastConformer's way"),
    CHOICE("subsampling", model.network.extra_halvings, "2|4|8",
           "10 ms frames in one encoder position"),
    WHOLE("stem_channels", model.network.stem_channels, 1, 1024, "of a 2d or separable stem"),
    WHOLE("width", model.network.width, 2, 4096, "of the encoder and the decoder"),
    WHOLE("encoder_layers", model.network.encoder.layers, 1, 64, "blocks in the encoder"),
    WHOLE("decoder_layers", model.network.decoder.layers, 1, 64, "blocks in the decoder"),
    WHOLE("encoder_heads", model.network.encoder.heads, 1, 64, "must divide the width"),
    WHOLE("decoder_heads", model.network.decoder.heads, 1, 64, "must divide the width"),
    WHOLE("encoder_feed_forward", model.network.encoder.hidden, 1, 16384, "hidden units a block"),
    WHOLE("decoder_feed_forward", model.network.decoder.hidden, 1, 16384, "hidden units a block"),
    CHOICE("encoder_positions", model.network.encoder.position_kind, POSITION_CHOICES "|relative",
           "how the encoder knows order; relative makes its blocks Conformer's"),
    CHOICE("decoder_positions", model.network.decoder.position_kind, POSITION_CHOICES,
           "how the decoder knows order"),
    CHOICE("norm", model.network.norm, "pre|post", "normalise before or after each residual"),
    WHOLE("convolution_taps", model.network.convolution_taps, 0, 127,
          "odd, for a Conformer convolution module; 0 for none"),
    SWITCH("tied_output", model.network.tied_output, "the output layer is the token embedding"),
    WHOLE("vocabulary", vocabulary, 0, 65536, "BPE tokens to learn; 0 for characters"),
    REAL("longest_seconds", loader.longest_seconds, 1, 120, "of a training utterance"),
    REAL("window_seconds", window_seconds, 0, 40,
         "heard at once in recognition; 0 to suit the training utterances"),
    WHOLE("encoder_context", model.network.encoder.context, 0, 32768,
          "positions that self-attention sees on each side; 0 for all"),
    WHOLE("encoder_chunk", model.network.chunk, 0, 32768,
          "positions encoded together, which see no later ones; 0 for all"),
    WHOLE("decoder_context", model.network.decoder.context, 0, 32768,
          "earlier tokens that self-attention sees; 0 for all"),
    CHOICE("attention", model.network.cross.kind, "ordinary|location|hard|chunk|lookback",
           "how the decoder moves through the audio"),
    WHOLE("text_only_layers", model.network.cross.text_only_layers, 0, 63,
          "lowest decoder layers, with no cross-attention"),
    WHOLE("location_taps", model.network.cross.location_taps, 1, 1023,
          "odd: the width of a location filter"),
    WHOLE("stop_heads", model.network.cross.stop_heads, 1, 64,
          "monotonic heads in a layer; must divide decoder_heads"),
    WHOLE("chunk_width", model.network.cross.chunk_width, 1, 1024, "positions that end at a stop"),
    WHOLE("stop_spread", model.network.cross.stop_spread, 0, 1024,
          "how far one stop may lead another in decoding; 0 for no limit"),

    CHOICE("views", model.network.views, "none|consistent|parallel|fine",
           "the earlier encoder layer that each decoder layer also reads"),
    SWITCH("copy", model.network.copies, "point into a text source, or into --phrases"),
    WHOLE("copy_distractors", loader.copy_distractors, 0, 100000,
          "phrases in a batch's list that are drawn from other rows"),
    REAL("copy_rarity", loader.copy_rarity, 0, 1e9,
         "a source token seen this often is hidden half of the time"),
    WHOLE("row_length", model.network.row_length, 0, MAX_HYPOTHESIS_LENGTH,
          "tokens that one-pass writes; 0 to suit the texts"),
    REAL("length_weight", objective.length_weight, 0, 1000, "of the length predictor's loss"),
    REAL("length_scale", model.length_scale, 0.1, 10,
         "multiplies cmlm's predicted length in decoding"),
    WHOLE("longest_characters", longest_characters, 1, MAX_HYPOTHESIS_LENGTH - 1,
          "of a text source, and of its text"),
    SWITCH("source_merges", source_merges, "BPE learns from the sources too"),

    REAL("dropout", objective.dropout, 0, 0.9, "the chance that a value is dropped"),
    REAL("label_smoothing", objective.label_smoothing, 0, 0.9, "of the decoder's targets"),
    REAL("ctc_weight", objective.ctc_weight, 0, 1, "CTC's share of the loss; 0 for no CTC head"),
    REAL("decode_ctc_weight", model.ctc_weight, 0, 1, "CTC's share of the score in decoding"),
    REAL("scheduled_sampling", objective.sampling, 0, 1,
         "the final chance that the decoder is fed its own guess"),
    CHOICE("guide", objective.guide, "none|diagonal|ctc", "where cross-attention is drawn to"),
    REAL("guide_weight", objective.guide_weight, 0, 1000, "of the guide's penalty"),
    REAL("guide_diagonal_weight", objective.diagonal_weight, 0, 1,
         "the share of guide_weight that the diagonal gets"),
    REAL("guide_diagonal_width", objective.diagonal_width, 0.001, 10,
         "sigma, as a share of the speech"),
    REAL("guide_diagonal_fade", objective.diagonal_fade, 0, 1,
         "its weight falls to 0 in this share of the run; 0 to keep it"),
    REAL("guide_ctc_width", objective.ctc_width, 0.1, 1000, "sigma, in encoder positions"),
    REAL("guide_ctc_doubt", objective.ctc_doubt, 0, 1000,
         "follow CTC where its loss is below this share of a blind guess's"),
    WHOLE("guide_layers", objective.guide_layers, 1, 64, "guide at most this many last layers"),
    WHOLE("guide_heads", objective.guide_heads, 1, 64, "and at most this many heads of each"),
    REAL("stop_noise", objective.stop_noise, 0, 100, "the deviation of noise in a stop's energy"),
    REAL("quantity_weight", objective.quantity_weight, 0, 1000, "of tokens that never stop"),
    REAL("head_drop", objective.head_drop, 0, 0.9, "the chance that a monotonic head is dropped"),

    WHOLE("epochs", loop.epochs, 0, MAX_EPOCHS,
          "passes over the training data; 0 to follow `updates`"),
    WHOLE("updates", loop.updates, 1, INT_MAX,
          "with epochs at 0, about this many, in up to 200 epochs"),
    WHOLE("seed", loop.seed, 0, INT_MAX, "for weights, order, augmentation and dropout"),
    REAL("batch_seconds", loader.batch_seconds, 0.1, 3600, "audio in a batch"),
    WHOLE("batch_characters", batch_characters, 1, 1000000,
          "of sources and texts in a batch, in place of that"),
    OPTIMIZER_KEYS,
    WHOLE("patience", loop.patience, 0, MAX_EPOCHS,
          "stop after this many epochs with no better WER; 0 for never"),
    WHOLE("valid_beam", valid_beam, 1, 16, "the beam in validation"),
    WHOLE("valid_every", loop.valid_every, 1, MAX_EPOCHS,
          "epochs between validations, until the last `average`"),
    REAL("checkpoint_minutes", loop.checkpoint_minutes, 0, 1440,
         "between checkpoints within an epoch"),

    REAL("speed", loader.speed, 0, 0.5, "also play this much slower and faster"),
    REAL("join", loader.join, 0, 1, "the chance that an utterance is joined to another"),
    WHOLE("frequency_masks", loader.frequency_masks, 0, 64, "SpecAugment's, in an utterance"),
    WHOLE("frequency_mask_width", loader.frequency_mask_width, 0, 128, "the most bins in one"),
    REAL("time_masks_per_second", loader.time_masks_per_second, 0, 20, "SpecAugment's"),
    WHOLE("time_mask_width", loader.time_mask_width, 0, 1000, "the most frames in one"),
};

static_assert(COUNT_OF(keys) <= TRAIN_MAX_KEYS, "raise TRAIN_MAX_KEYS");
const OptionTable train_config_table = {keys, COUNT_OF(keys), sizeof(TrainConfig)};

static void suit_text(TrainConfig *config)
{
    config->longest_text = config->longest_characters;
    config->model.network.encoder.positions = config->longest_text + 1;
    config->loader.batch_seconds = config->batch_characters / CHARACTERS_A_SECOND;
    config->loader.speed = config->loader.join = 0;
}

static void derive(TrainConfig *config)
{
    TransformerConfig *network = &config->model.network;
    Objective *objective = &config->objective;
    double seconds = fmax(config->loader.longest_seconds, config->window_seconds);
    config->model.longest_seconds = config->window_seconds > 0 ? config->window_seconds : seconds;
    config->longest_text = MAX((int)(seconds * MOST_CHARACTERS_PER_SECOND), SHORTEST_TEXT_LIMIT);

    network->encoder.positions =
        howmany((int)ceil(seconds * FRAMES_PER_SECOND), transformer_stride(network));
    if (network->source == SOURCE_TEXT) suit_text(config);

    config->loader.bins = network->mel_bins;
    config->loader.causal = network->chunk;
    config->loader.copies = network->copies;
    config->loader.augment = true;
    config->loader.longest_tokens = config->longest_text + 1; /* with the first word's space */
    config->loader.seed = (uint64_t)config->loop.seed;
    config->loop.adam.epsilon = ADAM_EPSILON;

    network->vocabulary = MAX(config->vocabulary, FIRST_TEXT_TOKEN + 1);
    network->scaled_inputs = true;
    network->ctc = objective->ctc_weight > 0;

    network->decoder.positions = config->loader.longest_tokens + 2; /* BOS and EOS */
    /* A part that is not trained has no say. */
    if (objective->ctc_weight == 0 || objective->ctc_weight == 1)
        config->model.ctc_weight = objective->ctc_weight;
    if (network->head == HEAD_TRANSDUCER) objective->guide = GUIDE_NONE;
    objective->guide_layers = MIN(objective->guide_layers, network->decoder.layers);
    objective->guide_heads = MIN(objective->guide_heads, network->decoder.heads);
}

bool train_config_complete(TrainConfig *config, Error *error)
{
    derive(config);
    if (config->objective.guide == GUIDE_CTC && !config->model.network.ctc) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "guide=ctc needs a CTC head; set ctc_weight above 0, or guide to none or "
                    "diagonal");
    }
    if (config->window_seconds > 0 && config->window_seconds < 1)
        return FAIL(error, ASR_ERROR_USAGE, "window_seconds must be 0, or at least 1");
    if (config->model.network.head != HEAD_ATTENTION && config->objective.sampling > 0) {
        return FAIL(error, ASR_ERROR_USAGE,
                    "scheduled_sampling needs decoder=attention, which alone is fed its own tokens "
                    "one by one");
    }
    if (config->model.network.head != HEAD_ATTENTION && config->objective.ctc_weight == 1)
        return FAIL(error, ASR_ERROR_USAGE,
                    "ctc_weight=1 would leave this decoder untrained; lower it");
    return train_config_check_model(config, error);
}

bool train_config_check_model(const TrainConfig *config, Error *error)
{
    NativeConfig model = config->model;
    if (!model.network.row_length) model.network.row_length = 2; /* until the texts are known */
    if (native_config_check(&model, error)) return true;
    error->status = ASR_ERROR_USAGE;
    return false;
}
