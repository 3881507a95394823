#include "decode/timing/timestamps.h"

int timestamp_frame(const Model *model, int32_t token)
{
    int32_t first = model->tokens.first_time;
    return token < first || model_is_text(model, token)
               ? -1
               : (token - first) * transformer_stride(&model->network->config);
}

bool timestamp_opens(const Model *model, const int32_t *tokens, int at)
{
    return at > 0 && timestamp_frame(model, tokens[at]) >= 0 &&
           timestamp_frame(model, tokens[at - 1]) >= 0;
}
