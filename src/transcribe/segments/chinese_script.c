#include "transcribe/segments/chinese_script.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/text/utf8.h"

static bool replace(const char **text, char *with)
{
    if (!with) return false;
    free((void *)*text);
    *text = with;
    return true;
}

/* A character can depend on its neighbours, so words take theirs from the converted segment. */
static bool respell_words(const asr_segment *segment, Error *error)
{
    const char *rest = segment->text;
    for (asr_word *word = (asr_word *)segment->words; word; word = (asr_word *)word->next) {
        const char *begin = rest;
        int32_t code = 0;
        for (const char *old = word->text; *old && *rest;
             rest += utf8_next(rest, strlen(rest), &code))
            old += utf8_next(old, strlen(old), &code);
        if (!word->next) rest += strlen(rest);
        if (!replace(&word->text, text_format(error, "%.*s", (int)(rest - begin), begin)))
            return false;
    }
    return true;
}

/* By the item of a list of languages that begins with the code, if that has a region or a script.
 * Else it is the one that the model was taught, or else the code's. */
static Script script_named(const char *list, const char *code, const char *taught)
{
    char item[24];
    for (const char *rest = list; *(rest += strspn(rest, ", ")); rest += strcspn(rest, ", ")) {
        snprintf(item, sizeof item, "%.*s", (int)MIN(strcspn(rest, ", "), sizeof item), rest);
        if (strncasecmp(item, code, strlen(code)) == 0 && strpbrk(item, "-_"))
            return chinese_script_of(item);
    }
    snprintf(item, sizeof item, "%s%s%s", code, taught ? "-" : "", taught ? taught : "");
    return chinese_script_of(item);
}

bool segments_unify_script(ChineseConverter *converter, const Model *model, const Window *window,
                           SegmentQueue *segments, Error *error)
{
    const Settings *settings = window->settings;
    const char *code = segments->first ? segments->first->public.language : NULL;
    if (!code || settings->reference || settings->task == TASK_TRANSLATE) return true;
    if (strcmp(code, "zh") != 0 && strcmp(code, "yue") != 0) return true;
    Script script = script_named(settings->language ? settings->language : "", code, model->script);
    for (Segment *segment = segments->first; segment; segment = segment->next) {
        asr_segment *own = &segment->public;
        if (!replace(&own->text, chinese_convert(converter, script, own->text, error)) ||
            !respell_words(own, error)) {
            return false;
        }
        for (asr_alternative *other = (asr_alternative *)own->alternatives; other;
             other = (asr_alternative *)other->next) {
            if (!replace(&other->text, chinese_convert(converter, script, other->text, error)))
                return false;
        }
    }
    return true;
}
