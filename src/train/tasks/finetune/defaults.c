#include "train/tasks/finetune/defaults.h"

#include <math.h>

#include "decode/finetuning.h"

typedef struct {
    int epochs, layers, lora_rank;
    double batch_seconds, learning_rate, lora_alpha;
} SuitedKeys;

/* Little speech gets smaller batches and more epochs, so that there are still enough updates. Wider
 * models take smaller steps, and from small up the encoder's lower half is left alone, which saves
 * its backward pass. Copying itself, a model must move less than to learn a language. Only tiny's
 * values for an hour or more were tuned, on Czech and Dutch. */
static SuitedKeys suit_whisper(const FinetuneRequest *request, const TransformerConfig *network,
                               double minutes)
{
    enum { TINY_WIDTH = 384, SMALL_WIDTH = 768 };
    double narrowness = fmin(1, (double)TINY_WIDTH / network->width);
    bool transcribes = !request->short_context && request->common.task != TASK_TRANSLATE;
    double rate = request->lora ? 1e-3 : (transcribes ? 1e-4 : 1.5e-4) * narrowness * narrowness;
    if (request->short_context) return (SuitedKeys){1, 0, 32, 15, rate / 4, 64};
    bool large = network->width >= SMALL_WIDTH;
    int epochs = minutes < 15 ? 8 : minutes < 300 ? 6 : 3;
    return (SuitedKeys){large ? howmany(2 * epochs, 3) : epochs,
                        large ? network->encoder.layers / 2 : 0,
                        32,
                        minutes < 30 ? 20 : 40,
                        rate,
                        64};
}

/* Adapters go in every block. Whole blocks take 400 MB each to train, so only the last few do.
 * The adapters' values were tried on Czech. */
static SuitedKeys suit_parakeet(const FinetuneRequest *request, double minutes)
{
    int epochs = minutes < 15 ? 4 : minutes < 240 ? 2 : 1;
    return (SuitedKeys){epochs, request->lora ? 0 : 4, 4, 20, request->lora ? 1e-3 : 5e-5, 16};
}

/* Augmentation would keep the frozen blocks' results from being used again. */
static void turn_off_augmentation(FinetuneConfig *config)
{
    LoaderSettings *loader = &config->common.loader;
    if (!finetune_key_given(config, "speed")) loader->speed = 0;
    if (!finetune_key_given(config, "frequency_masks")) loader->frequency_masks = 0;
    if (!finetune_key_given(config, "time_masks_per_second")) loader->time_masks_per_second = 0;
}

void defaults_suit(FinetuneConfig *config, const FinetuneRequest *request, const Model *model,
                   double minutes)
{
    bool windows = learns_windows(model);
    const TransformerConfig *network = &model->network->config;
    SuitedKeys suited =
        windows ? suit_whisper(request, network, minutes) : suit_parakeet(request, minutes);
    LoopSettings *loop = &config->common.loop;
    LoaderSettings *loader = &config->common.loader;
    if (!loop->epochs) loop->epochs = suited.epochs;
    if (loop->adam.learning_rate == 0) loop->adam.learning_rate = suited.learning_rate;
    if (loader->batch_seconds == 0) loader->batch_seconds = suited.batch_seconds;
    if (!config->layers) config->layers = MIN(suited.layers, network->encoder.layers);
    if (!config->lora_rank) config->lora_rank = suited.lora_rank;
    if (config->lora_alpha == 0) config->lora_alpha = suited.lora_alpha;
    if (!windows) turn_off_augmentation(config);
}
