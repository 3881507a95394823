/* Keeps Chinese to one script, on OpenCC. A converter belongs to one thread at a time. */
#ifndef ASR_TEXT_CHINESE_H
#define ASR_TEXT_CHINESE_H

#include "base/error.h"

typedef enum { SCRIPT_SIMPLIFIED, SCRIPT_TRADITIONAL, SCRIPT_COUNT } Script;

/* Start from {0}. Its tables are loaded when they are first needed. */
typedef struct {
    void *tables[SCRIPT_COUNT];
} ChineseConverter;

/* Traditional for the likes of zh-Hant, zh-TW, zh-HK and yue, and otherwise Simplified. */
Script chinese_script_of(const char *language);

/* The caller frees the result. */
char *chinese_convert(ChineseConverter *converter, Script script, const char *text, Error *error);
void chinese_converter_free(ChineseConverter *converter);

#endif
