#include "score/input/row_labels.h"

#include <string.h>

#include "transcript/subtitles/punctuation.h"

static TextSpan span_of(const char *text)
{
    return (TextSpan){(char *)text, text ? strlen(text) : 0};
}

static bool ends_sentence(TextSpan word)
{
    char copy[64];
    size_t size = word.size < sizeof copy ? word.size : sizeof copy - 1;
    snprintf(copy, sizeof copy, "%.*s", (int)size, word.data + word.size - size);
    return punctuation_after(copy) == ENDS_SENTENCE;
}

static bool is_known(const Interner *names, TextSpan name)
{
    return name.size && interner_find(names, name.data, name.size) >= 0;
}

/* A name may be anything at the start of a text. Within one it must begin a sentence. */
static bool survey_text(TextSpan text, bool expects_names, Interner *seen, Interner *names,
                        bool *is_sure, Error *error)
{
    bool ok = true;
    for (TextSpan word = {0}; ok && text.size; word = span_take_word(&text)) {
        TextSpan name = label_find(text, LABEL_COLON).name;
        bool is_generic = label_is_generic(name);
        if (!name.size || (word.size && !is_generic && !ends_sentence(word))) continue;
        bool is_sure_one = is_generic || (is_known(seen, name) && label_is_like_name(name));
        *is_sure |= is_sure_one;
        ok = interner_add(seen, name.data, name.size, error) >= 0;
        if (ok && (!word.size || is_sure_one || (expects_names && label_is_like_name(name))))
            ok = interner_add(names, name.data, name.size, error) >= 0;
    }
    return ok;
}

bool row_labels_find(const Manifest *table, bool expects_names, Interner *names, Error *error)
{
    for (size_t k = 0; k < table->count; k++) {
        const Utterance *row = &table->rows[k];
        TextSpan text = span_of(row->text);
        if (row->speaker || (text.size && !label_find(text, LABEL_COLON).name.size)) return true;
    }
    Interner seen = {0};
    bool ok = true, is_sure = expects_names;
    for (size_t i = 0; ok && i < table->count; i++)
        ok =
            survey_text(span_of(table->rows[i].text), expects_names, &seen, names, &is_sure, error);
    interner_free(&seen);
    if (!is_sure) interner_free(names);
    return ok;
}

bool row_labels_next(const Interner *names, TextSpan *text, SpeakerLabel *turn)
{
    if (!text->size) return false;
    *turn = label_find(*text, names->count ? LABEL_COLON : LABEL_NONE);
    *text = turn->rest;
    if (!names->count) text->size = 0;
    for (; text->size; span_take_word(text)) {
        TextSpan name = label_find(*text, LABEL_COLON).name;
        if (!is_known(names, name)) continue;
        turn->rest.size = (size_t)(text->data - turn->rest.data);
        break;
    }
    return true;
}

bool row_labels_remove(Manifest *table, Error *error)
{
    Interner names = {0};
    bool ok = row_labels_find(table, false, &names, error);
    for (size_t i = 0; ok && names.count && i < table->count; i++) {
        TextSpan text = span_of(table->rows[i].text);
        if (!text.size) continue;
        char *to = text.data;
        for (SpeakerLabel turn; row_labels_next(&names, &text, &turn); to += turn.rest.size)
            memmove(to, turn.rest.data, turn.rest.size);
        *to = '\0';
    }
    interner_free(&names);
    return ok;
}
