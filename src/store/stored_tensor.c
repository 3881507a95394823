/* Widens stored elements to floats. The loops have a fixed length and no branches, so that
 * compilers vectorise them at -O2. */
#include <assert.h>
#include <string.h>
#include <unistd.h>

#include "store/safetensors.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "stored elements are little-endian");

enum { BLOCK = 64, EXPONENT_MASK = 0x7f800000 };

static inline uint32_t f32_bits_of_f16(uint32_t half)
{
    const uint32_t rebias = (127 - 15) << 23;
    int32_t magnitude = (int32_t)(half & 0x7fff);
    /* Infinity and NaN need the bias twice, to reach an exponent of all ones. */
    uint32_t normal =
        ((uint32_t)magnitude << 13) + rebias + (-(uint32_t)(magnitude >= 0x7c00) & rebias);
    float scaled = (float)magnitude * 0x1p-24F;
    uint32_t subnormal = 0, is_subnormal = -(uint32_t)(magnitude < 0x400);
    memcpy(&subnormal, &scaled, sizeof subnormal);
    return (half & 0x8000) << 16 | (subnormal & is_subnormal) | (normal & ~is_subnormal);
}

static bool widen_block(ElementType type, const uint8_t *in, float *out)
{
    uint32_t bits[BLOCK], not_finite = 0;
    if (type == ELEMENT_F32) {
        memcpy(bits, in, sizeof bits);
    } else {
        uint16_t halves[BLOCK];
        memcpy(halves, in, sizeof halves);
        if (type == ELEMENT_F16) {
            for (int i = 0; i < BLOCK; i++) bits[i] = f32_bits_of_f16(halves[i]);
        } else {
            for (int i = 0; i < BLOCK; i++) bits[i] = (uint32_t)halves[i] << 16;
        }
    }
    for (int i = 0; i < BLOCK; i++) not_finite |= (bits[i] & EXPONENT_MASK) == EXPONENT_MASK;
    memcpy(out, bits, sizeof bits);
    return !not_finite;
}

static size_t place_of(const StoredTensor *tensor, size_t index)
{
    if (!tensor->strided) return index;
    size_t place = 0;
    for (int i = tensor->rank - 1; i >= 0; i--) {
        place += index % (size_t)tensor->shape[i] * (size_t)tensor->strides[i];
        index /= (size_t)tensor->shape[i];
    }
    return place;
}

static bool read_unmapped(const StoredTensor *tensor, size_t first, size_t count, size_t width,
                          float *out)
{
    enum { AT_ONCE = 128 * BLOCK };
    uint8_t bytes[AT_ONCE * sizeof(float)] = {0};
    float widened[AT_ONCE];
    for (size_t done = 0; done < count; done += AT_ONCE) {
        size_t taken = count - done < AT_ONCE ? count - done : AT_ONCE;
        off_t at = (off_t)(tensor->offset + (first + done) * width);
        if (pread(fileno(tensor->stream), bytes, taken * width, at) != (ssize_t)(taken * width))
            return false;
        /* What is left over past the end is zeros, or has passed before. */
        for (size_t i = 0; i < taken; i += BLOCK) {
            if (!widen_block(tensor->type, bytes + i * width, widened + i)) return false;
        }
        memcpy(out + done, widened, taken * sizeof *out);
    }
    return true;
}

bool stored_tensor_read(const StoredTensor *tensor, size_t first, size_t count, float *out)
{
    assert(tensor->type != ELEMENT_OTHER);
    assert(first <= tensor->count && count <= tensor->count - first);
    size_t width = tensor->type == ELEMENT_F32 ? 4 : 2, done = 0;
    if (tensor->stream) return read_unmapped(tensor, first, count, width, out);
    const uint8_t *in = tensor->data;
    bool finite = true;
    for (; !tensor->strided && count - done >= BLOCK; done += BLOCK)
        finite &= widen_block(tensor->type, in + (first + done) * width, out + done);
    for (; done < count; done += BLOCK) {
        uint8_t gathered[BLOCK * sizeof(float)] = {0};
        float widened[BLOCK];
        size_t taken = count - done < BLOCK ? count - done : BLOCK;
        for (size_t i = 0; i < taken; i++)
            memcpy(gathered + i * width, in + place_of(tensor, first + done + i) * width, width);
        finite &= widen_block(tensor->type, gathered, widened);
        memcpy(out + done, widened, taken * sizeof *out);
    }
    return finite;
}
