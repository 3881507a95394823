/* Makes one channel from several, at 16 kHz. It gives as many samples as it takes, but later, and
 * they do not depend on how the input was cut up. */
#ifndef ASR_FRONTEND_AUDIO_CHANNELS_FILTER_H
#define ASR_FRONTEND_AUDIO_CHANNELS_FILTER_H

#include "base/buffer.h"

typedef struct ChannelFilter ChannelFilter;

struct ChannelFilter {
    /* These append floats to `output`, which is marked as failed if memory runs out. */
    void (*push)(ChannelFilter *filter, const float *samples, size_t count, Buffer *output);
    void (*finish)(ChannelFilter *filter, Buffer *output);
    void (*close)(ChannelFilter *filter);
};

#endif
