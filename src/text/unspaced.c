#include "text/unspaced.h"

#include "base/buffer.h"

bool is_unspaced_script(int32_t code)
{
    static const int32_t ranges[][2] = {
        {0x0e00, 0x109f},   /* Thai, Lao, Tibetan and Myanmar */
        {0x1780, 0x17ff},   /* Khmer */
        {0x3005, 0x312f},   /* kana and Bopomofo */
        {0x3400, 0x9fff},   /* Han */
        {0xf900, 0xfaff},   /* Han's compatibility forms */
        {0xff66, 0xff9d},   /* half-width kana */
        {0x20000, 0x3ffff}, /* rarer Han */
    };
    for (size_t i = 0; i < COUNT_OF(ranges); i++) {
        if (code >= ranges[i][0] && code <= ranges[i][1]) return true;
    }
    return false;
}
