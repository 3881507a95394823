#include "text/normalize/english.h"

#include <string.h>

#include "text/words.h"

typedef struct {
    const char *from, *to;
} Rewrite;

/* Letters that Unicode does not take apart into a plain letter and an accent. */
static const Rewrite letters[] = {{"æ", "ae"}, {"œ", "oe"}, {"ø", "o"}, {"ł", "l"},
                                  {"đ", "d"},  {"ð", "d"},  {"þ", "th"}};

/* By now a contraction is split as in "do n't" and "he 's". The first match wins. */
static const Rewrite phrases[] = {
    /* Hesitations */
    {"uh", ""},
    {"um", ""},
    {"hmm", ""},
    {"mm", ""},
    {"mmm", ""},
    {"mhm", ""},
    /* Contractions whose first half changes */
    {"wo n't", "will not"},
    {"ca n't", "can not"},
    {"ai n't", "aint"},
    {"let 's", "let us"},
    {"y 'all", "you all"},
    {"ma 'am", "madam"},
    {"i 'ma", "i am going to"},
    /* Perfect tenses, then the other endings */
    {"'s been", "has been"},
    {"'s gone", "has gone"},
    {"'s got", "has got"},
    {"'d been", "had been"},
    {"'d gone", "had gone"},
    {"'d done", "had done"},
    {"'s", "is"},
    {"'d", "would"},
    {"'m", "am"},
    {"'re", "are"},
    {"'ve", "have"},
    {"'ll", "will"},
    {"n't", "not"},
    {"'t", "not"},
    /* Casual speech */
    {"cause", "because"},
    {"coulda", "could have"},
    {"dunno", "do not know"},
    {"gonna", "going to"},
    {"gotta", "got to"},
    {"imma", "i am going to"},
    {"kinda", "kind of"},
    {"shoulda", "should have"},
    {"sorta", "sort of"},
    {"wanna", "want to"},
    {"woulda", "would have"},
    /* Titles */
    {"ald", "alderman"},
    {"assoc", "associate"},
    {"asst", "assistant"},
    {"capt", "captain"},
    {"col", "colonel"},
    {"dr", "doctor"},
    {"esq", "esquire"},
    {"gen", "general"},
    {"gov", "governor"},
    {"hon", "honorable"},
    {"jr", "junior"},
    {"lt", "lieutenant"},
    {"mr", "mister"},
    {"mrs", "missus"},
    {"pres", "president"},
    {"prof", "professor"},
    {"rep", "representative"},
    {"rev", "reverend"},
    {"sen", "senator"},
    {"sr", "senior"},
    {"st", "saint"},
};

/* Removes each stretch from an opening bracket to the next closing one, as in "[noise]". */
static void remove_notes(char *text, const char *opening, const char *closing)
{
    char *kept = text;
    for (;;) {
        size_t before = strcspn(text, opening);
        const char *close = strpbrk(text + before, closing);
        if (!close) break;
        memmove(kept, text, before);
        kept += before;
        text += close + 1 - text;
    }
    memmove(kept, text, strlen(text) + 1);
}

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static size_t letter_size(const char *text)
{
    return is_digit(*text) ? 0 : word_character_size(text);
}

static bool begins_whole(const char *text, const char *ending)
{
    size_t size = strlen(ending);
    return strncmp(text, ending, size) == 0 && !word_character_size(text + size);
}

size_t english_currency_size(const char *text)
{
    static const char *const signs[] = {"$", "£", "€", "¢"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (*text == *signs[i] && strncmp(text, signs[i], strlen(signs[i])) == 0) {
            return strlen(signs[i]);
        }
    }
    return 0;
}

/* Copies a numeral such as "$1,200.50", "15%" or "3rd", without its commas. */
static const char *copy_numeral(const char *text, Buffer *out)
{
    static const char *const endings[] = {"st", "nd", "rd", "th", "s"};
    size_t size = english_currency_size(text);
    words_add(out, text, size + 1);
    for (text += size + 1; is_digit(*text) || ((*text == '.' || *text == ',') && is_digit(text[1]));
         text++) {
        if (*text != ',') buffer_append(out, text, 1);
    }
    size = *text == '%' ? 1 : english_currency_size(text);
    if (size && *text != '%' && is_digit(text[size])) size = 0;
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        if (begins_whole(text, endings[i])) size = strlen(endings[i]);
    }
    buffer_append(out, text, size);
    return text + size;
}

static void append_letter(const char *letter, size_t size, Buffer *out)
{
    for (size_t i = 0; size == 2 && i < COUNT_OF(letters); i++) {
        if (memcmp(letter, letters[i].from, size) != 0) continue;
        buffer_append_text(out, letters[i].to);
        return;
    }
    buffer_append(out, letter, size);
}

/* Copies letters, with the apostrophe before them if there is one. */
static const char *copy_word(const char *text, Buffer *out)
{
    if (out->size) buffer_append(out, " ", 1);
    if (begins_whole(text, "n't")) {
        buffer_append(out, text, 3);
        return text + 3;
    }
    if (*text == '\'') buffer_append(out, text++, 1);
    size_t size = letter_size(text);
    do {
        append_letter(text, size, out);
        text += size;
    } while ((size = letter_size(text)) && !(*text == 'n' && begins_whole(text, "n't")));
    return text;
}

static void split_words(const char *text, Buffer *out)
{
    for (const char *start = text; *text;) {
        const char *digits = text + english_currency_size(text);
        /* The stop in "no.5" or "so...5" is no decimal point. */
        if (*digits == '.' && (digits > text || text == start || text[-1] == ' ')) digits++;
        if (is_digit(*digits)) {
            text = copy_numeral(text, out);
        } else if (letter_size(text + (*text == '\''))) {
            text = copy_word(text, out);
        } else {
            text++;
        }
    }
}

/* Rewrites the phrase that `words` begins with and returns what follows, or returns NULL. */
static const char *expand_phrase(const char *words, Buffer *out)
{
    for (size_t i = 0; i < COUNT_OF(phrases); i++) {
        const char *rest = *words == *phrases[i].from ? words_after(words, phrases[i].from) : NULL;
        if (!rest) continue;
        words_add(out, phrases[i].to, strlen(phrases[i].to));
        return rest;
    }
    return NULL;
}

static void expand_phrases(const char *words, Buffer *out)
{
    while (*words) {
        const char *rest = expand_phrase(words, out);
        if (rest) {
            words = rest;
        } else if (*words == '\'') {
            words++;
        } else {
            words_add(out, words, strcspn(words, " "));
            words = words_next(words);
        }
    }
}

void english_normalize(char *text, Buffer *out)
{
    remove_notes(text, "[<", "]>");
    remove_notes(text, "(", ")");
    Buffer split = {0}, expanded = {0}, numbered = {0};
    split_words(text, &split);
    if (!split.failed) expand_phrases(buffer_text(&split), &expanded);
    if (!expanded.failed) english_write_numbers(buffer_text(&expanded), &numbered);
    english_respell(buffer_text(&numbered), out);
    out->failed = out->failed || split.failed || expanded.failed || numbered.failed;
    buffer_free(&split);
    buffer_free(&expanded);
    buffer_free(&numbered);
}
