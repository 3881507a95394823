#include "tests/support/tones.h"

#include <math.h>

#include "base/random.h"

void tones_speak(const char *text, Buffer *samples)
{
    int each = (int)lround(TONE_SECONDS * ASR_SAMPLE_RATE), sounding = each * 3 / 4;
    int length = (int)strlen(text);
    for (int i = 0; i < (length + 2) * each; i++) {
        int place = i / each - 1, at = i % each;
        double value = 0.002 * (random_uniform(length, i) - 0.5);
        if (place >= 0 && place < length && text[place] != ' ' && at < sounding) {
            double pitch = 400 * pow(1.8, text[place] - 'a');
            value += 0.3 * sin(M_PI * at / sounding) * sin(2 * M_PI * pitch * at / ASR_SAMPLE_RATE);
        }
        buffer_append(samples, &(float){(float)value}, sizeof(float));
    }
}

const char *samples_file(const char *name, const Buffer *samples)
{
    enum { FLOAT_MONO = 3 | 1 << 16, BYTES_AND_BITS = 4 | 32 << 16 };
    Buffer file = {0};
    uint32_t size = (uint32_t)samples->size;
    uint32_t format[] = {16, FLOAT_MONO, ASR_SAMPLE_RATE, 4 * ASR_SAMPLE_RATE, BYTES_AND_BITS};
    buffer_append_text(&file, "RIFF");
    buffer_append(&file, &(uint32_t){size + 36}, sizeof size);
    buffer_append_text(&file, "WAVEfmt ");
    buffer_append(&file, format, sizeof format);
    buffer_append_text(&file, "data");
    buffer_append(&file, &size, sizeof size);
    buffer_append(&file, samples->data, samples->size);
    const char *path = scratch_file(name, file.data, file.size);

    buffer_free(&file);
    return path;
}

const char *tones_file(const char *name, const char *text)
{
    Buffer samples = {0};
    tones_speak(text, &samples);
    const char *path = samples_file(name, &samples);
    buffer_free(&samples);
    return path;
}
