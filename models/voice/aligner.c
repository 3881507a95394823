#include "models/voice/aligner.h"

#include <math.h>

TokenMeans aligner_means(Context *context, const VoiceNetwork *network, VoiceTexts texts)
{
    const AlignerParts *parts = &network->aligner;
    Tensor x =
        op_embed(context, &parts->embedding, texts.tokens, voice_token_count(texts), (Tensor){0});
    x = op_pointwise(context, x, (Tensor){0}, (Then){.scale = sqrtf((float)x.cols)});
    Tensor alone = op_linear(context, x, &parts->lone_means, (Then){0});
    x = op_convolve(context, x, &texts.sentences, &parts->convolution, ACTIVATION_GELU);
    return (TokenMeans){alone, op_linear(context, x, &parts->means, (Then){0})};
}
