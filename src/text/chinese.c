#include "text/chinese.h"

#include <opencc.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/pages.h"

Script chinese_script_of(const char *language)
{
    static const char *const traditional[] = {"hant", "tw", "hk", "mo"};
    const char *tag = language + strcspn(language, "-_");
    for (size_t i = 0; *tag && i < COUNT_OF(traditional); i++) {
        if (strncasecmp(tag + 1, traditional[i], strlen(traditional[i])) == 0)
            return SCRIPT_TRADITIONAL;
    }
    bool cantonese = strcasecmp(language, "yue") == 0 || strcasecmp(language, "cantonese") == 0;
    return cantonese ? SCRIPT_TRADITIONAL : SCRIPT_SIMPLIFIED;
}

char *chinese_convert(ChineseConverter *converter, Script script, const char *text, Error *error)
{
    static const char *const names[] = {"t2s.json", "s2tw.json"};
    if (!converter->tables[script]) {
        /* OpenCC aborts if its tables do not fit. */
        if (!pages_have_room(10 << 20)) {
            error_set(error, ASR_ERROR_MEMORY, "out of memory");
            return NULL;
        }
        opencc_t opened = opencc_open(names[script]);
        if ((intptr_t)opened == -1) {
            error_set(error, ASR_ERROR_FILE, "cannot convert Chinese: %s; install OpenCC's data",
                      opencc_error());
            return NULL;
        }
        converter->tables[script] = opened;
    }
    char *converted = opencc_convert_utf8(converter->tables[script], text, strlen(text));
    if (!converted) {
        error_set(error, ASR_ERROR_FORMAT, "cannot convert Chinese: %s", opencc_error());
        return NULL;
    }
    char *copy = text_format(error, "%s", converted);
    opencc_convert_utf8_free(converted);
    return copy;
}

void chinese_converter_free(ChineseConverter *converter)
{
    for (int i = 0; i < SCRIPT_COUNT; i++) {
        if (converter->tables[i]) opencc_close(converter->tables[i]);
    }
    *converter = (ChineseConverter){0};
}
