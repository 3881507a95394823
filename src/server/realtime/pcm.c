#include "server/realtime/pcm.h"

#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

enum { TAKEN_AT_ONCE = 2400 };

bool pcm_add(PcmQueue *queue, const char *base64, size_t size, Fault *fault)
{
    /* OpenSSL would read padding in the middle as zeros. */
    size_t digits =
        strspn(base64, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");
    size_t padding = strspn(base64 + digits, "=");
    if (digits + padding != size || padding > 2 || size % 4)
        return REFUSE(fault, FAULT_REQUEST, "audio", "audio: not base64");
    if (!size) return true;
    Buffer *bytes = &queue->bytes;
    buffer_consume(bytes, queue->used);
    queue->used = 0;
    uint8_t *end = buffer_extend(bytes, size / 4 * 3);
    if (!end) return REFUSE_MEMORY(fault);
    EVP_DecodeBlock(end, (const uint8_t *)base64, (int)size);
    buffer_truncate(bytes, bytes->size - padding);
    return true;
}

static size_t width_of(PcmFormat format)
{
    return format.coding == PCM_LINEAR ? 2 : 1;
}

bool pcm_has_samples(const PcmQueue *queue, PcmFormat format)
{
    return queue->bytes.size - queue->used >= width_of(format);
}

/* G.711's bytes are a sign, three bits of exponent and four of mantissa, with some bits inverted.
 */
static int expand_mu_law(uint8_t byte)
{
    enum { BIAS = 132 };
    int bits = byte ^ 0xff, size = ((((bits & 15) << 3) + BIAS) << (bits >> 4 & 7)) - BIAS;
    return bits & 0x80 ? -size : size;
}

static int expand_a_law(uint8_t byte)
{
    int bits = byte ^ 0x55, exponent = bits >> 4 & 7, size = ((bits & 15) << 4) + 8;
    if (exponent) size = (size + 256) << (exponent - 1);
    return bits & 0x80 ? size : -size;
}

static int read_sample(const uint8_t *bytes, PcmCoding coding)
{
    if (coding == PCM_LINEAR) return (int16_t)(bytes[0] | bytes[1] << 8);
    return coding == PCM_MU_LAW ? expand_mu_law(*bytes) : expand_a_law(*bytes);
}

static bool resample(PcmQueue *queue, const float *in, size_t count, Buffer *samples, Fault *fault)
{
    const float *out = NULL;
    if (asr_resampler_run(queue->resampler, in, count, &out, &count, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    if (count) buffer_append(samples, out, count * sizeof *out);
    return !samples->failed || REFUSE_MEMORY(fault);
}

bool pcm_take(PcmQueue *queue, PcmFormat format, Buffer *samples, Fault *fault)
{
    if (!queue->resampler && asr_resampler_create(format.rate, &queue->resampler, &fault->error))
        return BLAME(fault, FAULT_SERVER, NULL);
    float in[TAKEN_AT_ONCE];
    size_t width = width_of(format), most = MIN(TAKEN_AT_ONCE, format.rate / 10);
    size_t count = MIN((queue->bytes.size - queue->used) / width, most);
    const uint8_t *bytes = (const uint8_t *)queue->bytes.data + queue->used;
    for (size_t i = 0; i < count; i++)
        in[i] = (float)read_sample(bytes + i * width, format.coding) / 32768;
    queue->used += count * width;
    return resample(queue, in, count, samples, fault);
}

bool pcm_end(PcmQueue *queue, Buffer *samples, Fault *fault)
{
    bool ok = !queue->resampler || resample(queue, NULL, 0, samples, fault);
    asr_resampler_free(queue->resampler);
    queue->resampler = NULL;
    return ok;
}

void pcm_free(PcmQueue *queue)
{
    buffer_free(&queue->bytes);
    asr_resampler_free(queue->resampler);
    *queue = (PcmQueue){0};
}
