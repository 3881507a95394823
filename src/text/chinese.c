#include "text/chinese.h"

#include <opencc.h>
#include <stddef.h>
#include <string.h>
#include <strings.h>

#include "base/buffer.h"
#include "base/own_folder.h"
#include "base/pages.h"
#include "base/path.h"

Script chinese_script_of(const char *language)
{
    static const char *const traditional[] = {"hant", "tw", "hk", "mo"};
    const char *tag = language + strcspn(language, "-_");
    for (size_t i = 0; *tag && i < COUNT_OF(traditional); i++) {
        if (strncasecmp(tag + 1, traditional[i], strlen(traditional[i])) == 0)
            return SCRIPT_TRADITIONAL;
    }
    if (*tag && strncasecmp(tag + 1, "hans", strlen("hans")) == 0) return SCRIPT_SIMPLIFIED;
    bool cantonese = strcasecmp(language, "yue") == 0 || strcasecmp(language, "cantonese") == 0;
    return cantonese ? SCRIPT_TRADITIONAL : SCRIPT_SIMPLIFIED;
}

/* Whether one of the words, which each hold 著 and end in a space, lies around the 著 at `at`. */
static bool is_within(const char *text, const char *at, const char *words)
{
    for (const char *word = words; *word; word = strchr(word, ' ') + 1) {
        ptrdiff_t before = strstr(word, "著") - word;
        if (at - text >= before && strncmp(at - before, word, strcspn(word, " ")) == 0) return true;
    }
    return false;
}

/* Taiwan writes 著 for zhù and also for zhe, zháo and zhuó, which in Simplified are 着. OpenCC's
 * t2s leaves them all, and its tw2s spoils 什么, 土著 and 原著. The words with zhù are few. */
static void respell_zhe(char *text)
{
    static const char zhu[] =
        "著名 著作 著称 著述 著者 著录 著书立 著有《 著译 显著 卓著 昭著 较著 素著 "
        "知著 名著 土著 原著 巨著 编著 专著 论著 遗著 译著 合著 拙著 撰著 新著 旧著 所著 ";
    static const char only_look_so[] =
        "著名字 著名单 著名片 著名牌 著作业 著作品 著作为 著称赞 著录音 著录像 "
        "配合著 结合著 混合著 融合著 迎合著 讨论著 争论著 议论著 谈论著 "
        "评论著 辩论著 翻译著 更新著 彰显著 ";
    static const char always_zhu[] = "著名的 著名作 著作权 ";
    for (char *at = text; (at = strstr(at, "著")); at += strlen("著")) {
        bool stays = is_within(text, at, always_zhu) ||
                     (is_within(text, at, zhu) && !is_within(text, at, only_look_so));
        if (!stays) memcpy(at, "着", sizeof "着" - 1);
    }
}

char *chinese_convert(ChineseConverter *converter, Script script, const char *text, Error *error)
{
    static const char *const names[] = {"opencc/t2s.json", "opencc/s2tw.json"};
    if (!converter->tables[script]) {
        /* OpenCC aborts if its tables do not fit. */
        if (!pages_have_room(10 << 20)) {
            error_set(error, ASR_ERROR_MEMORY, "out of memory");
            return NULL;
        }
        /* The Python package brings its own tables. */
        char own[PATH_MAX];
        opencc_t opened =
            opencc_open(own_folder_holds(names[script], own) ? own : path_name(names[script]));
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
    if (copy && script == SCRIPT_SIMPLIFIED) respell_zhe(copy);
    return copy;
}

void chinese_converter_free(ChineseConverter *converter)
{
    for (int i = 0; i < SCRIPT_COUNT; i++) {
        if (converter->tables[i]) opencc_close(converter->tables[i]);
    }
    *converter = (ChineseConverter){0};
}
