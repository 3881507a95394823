#include "synthesize/pronounce.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/random.h"
#include "base/text/utf8.h"
#include "text/spoken/english/english.h"
#include "text/spoken/spoken_form.h"
#include "text/words.h"

enum { LONGEST_PHONEME = 60 };

/* What a mark that the voice never saw is read as. Any other is left out. */
static const char *const stand_ins[][2] = {{"?!。", "."}, {";:—–-()[]、", ","}};

typedef struct {
    char text[LONGEST_PHONEME + 3];
} SymbolText;

/* Of the first of some phonemes. */
static SymbolText phoneme_symbol(const char *phonemes)
{
    SymbolText symbol;
    size_t size = strcspn(phonemes, " ");
    if (size > LONGEST_PHONEME) size = utf8_valid_length(phonemes, LONGEST_PHONEME);
    snprintf(symbol.text, sizeof symbol.text, "/%.*s/", (int)size, phonemes);
    return symbol;
}

static SymbolText first_character(const char *text, int32_t *code)
{
    SymbolText symbol = {""};
    memcpy(symbol.text, text, utf8_next(text, strnlen(text, 4), code));
    return symbol;
}

static int32_t token_of(const Pronunciation *how, const char *symbol)
{
    return interner_find(&how->config->symbols, symbol, strlen(symbol));
}

static void add_token(Buffer *tokens, int32_t token)
{
    buffer_append(tokens, &token, sizeof token);
}

/* `code` is -1 for a phoneme, and `instead` is NULL if nothing is read in its place. */
static void name_unseen(const Pronunciation *how, const char *symbol, int32_t code,
                        const char *instead)
{
    if (!how->named || interner_find(how->named, symbol, strlen(symbol)) >= 0) return;
    Error line;
    interner_add(how->named, symbol, strlen(symbol), &line);
    if (code < 0) {
        error_set(&line, ASR_OK,
                  "warning: the voice never saw the phoneme %s, and reads words that have it from "
                  "their letters",
                  symbol);
    } else if (instead) {
        error_set(&line, ASR_OK, "warning: the voice never saw '%s' (U+%04X), and reads it as '%s'",
                  symbol, (unsigned)code, instead);
    } else {
        bool digit = code >= '0' && code <= '9' && !*how->config->language;
        error_set(&line, ASR_OK, "warning: the voice never saw '%s' (U+%04X), and leaves it out%s",
                  symbol, (unsigned)code,
                  digit ? "; give its language, and numbers are spoken" : "");
    }
    reporter_notify(how->reporter, line.message);
}

/* False, with nothing added, unless the voice has them all. */
static bool add_phonemes(const Pronunciation *how, const char *phonemes, Buffer *tokens)
{
    size_t before = tokens->size;
    for (phonemes += strspn(phonemes, " "); *phonemes; phonemes = words_next(phonemes)) {
        SymbolText symbol = phoneme_symbol(phonemes);
        int32_t token = token_of(how, symbol.text);
        if (token < 0) {
            name_unseen(how, symbol.text, -1, NULL);
            buffer_truncate(tokens, before);
            return false;
        }
        add_token(tokens, token);
    }
    return tokens->size > before;
}

/* An accented letter that the voice lacks is read without its accent. */
static void add_letters(const Pronunciation *how, const char *word, Buffer *tokens)
{
    while (*word) {
        int32_t code = 0, parts[8] = {0};
        SymbolText letter = first_character(word, &code), bare = {""};
        word += strlen(letter.text);
        int32_t token = token_of(how, letter.text);
        if (token < 0) {
            utf8proc_decompose_char(code, parts, COUNT_OF(parts), UTF8PROC_DECOMPOSE, &(int){0});
            utf8proc_encode_char(parts[0], (utf8proc_uint8_t *)bare.text);
            token = token_of(how, bare.text);
            name_unseen(how, letter.text, code, token < 0 ? NULL : bare.text);
        }
        if (token >= 0) add_token(tokens, token);
    }
}

static const char *look_up(const Pronunciation *how, const char *word)
{
    const char *listed = lexicon_find(how->lexicon, word, strlen(word));
    const char *alike =
        listed || strcmp(how->config->language, "en") != 0 ? NULL : english_homophone(word);
    return alike ? lexicon_find(how->lexicon, alike, strlen(alike)) : listed;
}

static bool add_word(const Pronunciation *how, const char *word, bool as_letters, Buffer *tokens,
                     Error *error)
{
    const char *listed = as_letters ? NULL : look_up(how, word);
    Buffer guessed = {0};
    bool ok = listed || as_letters || !how->pronouncer.pronounce ||
              how->pronouncer.pronounce(how->pronouncer.user, word, &guessed, error);
    if (ok && !add_phonemes(how, listed ? listed : buffer_text(&guessed), tokens))
        add_letters(how, word, tokens);
    buffer_free(&guessed);
    return ok;
}

static int32_t pause_token(const Pronunciation *how, const char *mark, int32_t code)
{
    int32_t token = token_of(how, mark);
    if (token >= 0) return token;
    const char *instead = NULL;
    for (size_t i = 0; i < COUNT_OF(stand_ins); i++) {
        if (strstr(stand_ins[i][0], mark) && token_of(how, stand_ins[i][1]) >= 0)
            instead = stand_ins[i][1];
    }
    name_unseen(how, mark, code, instead);
    return instead ? token_of(how, instead) : TOKEN_SPACE;
}

/* Where something is left out, pauses meet. They are put in the order of "one, two". */
static void add_pause(const Pronunciation *how, int32_t token, size_t start, Buffer *tokens)
{
    const int32_t *added = (const int32_t *)buffer_text(tokens);
    size_t count = tokens->size / sizeof *added;
    if (count > start && added[count - 1] == TOKEN_SPACE) count--;
    buffer_truncate(tokens, count * sizeof *added);
    if (count == start) return;
    if (token == TOKEN_SPACE || added[count - 1] >= how->config->pauses) add_token(tokens, token);
}

bool pronounce(const Pronunciation *how, const char *form, Buffer *tokens, Error *error)
{
    size_t start = tokens->size / sizeof(int32_t);
    bool ok = true;
    for (const char *at = form; ok && *at;) {
        size_t size = spoken_word_size(at);
        if (size) {
            char *word = text_format(error, "%.*s", (int)size, at);
            bool as_letters = random_uniform(how->key, (uint64_t)(at - form)) < how->letter_share;
            ok = word && add_word(how, word, as_letters, tokens, error);
            free(word);
        } else {
            int32_t code = 0;
            SymbolText mark = first_character(at, &code);
            size = strlen(mark.text);
            add_pause(how, pause_token(how, mark.text, code), start, tokens);
        }
        at += size;
    }
    return ok && buffer_check(tokens, error);
}

static bool add_symbol(Interner *symbols, SymbolText symbol, Error *error)
{
    return interner_add(symbols, symbol.text, strlen(symbol.text), error) >= 0;
}

bool pronounce_list_symbols(const Lexicon *lexicon, const char *form, Interner *pauses,
                            Interner *sounds, Error *error)
{
    bool ok = true;
    for (const char *at = form, *word_end = form; ok && *at;) {
        const char *phonemes = NULL;
        if (at >= word_end && spoken_word_size(at)) {
            word_end = at + spoken_word_size(at);
            phonemes = lexicon_find(lexicon, at, (size_t)(word_end - at));
        }
        for (; ok && phonemes && *phonemes; phonemes = words_next(phonemes))
            ok = add_symbol(sounds, phoneme_symbol(phonemes), error);
        int32_t code = 0;
        SymbolText symbol = first_character(at, &code);
        ok = ok && add_symbol(spoken_is_pause(code) ? pauses : sounds, symbol, error);
        at += strlen(symbol.text);
    }
    return ok;
}
