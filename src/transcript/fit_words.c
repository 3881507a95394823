#include "transcript/fit_words.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/random.h"
#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "text/words.h"

/* Of the table that compares two lists of words. Beyond it, every time is estimated. */
enum { MOST_CELLS = 4 * 1000 * 1000 };

typedef struct {
    const char *text;
    size_t size, letters;
    const asr_word *known; /* or NULL */
} Fitted;

static const char *skip_gaps(const char *text)
{
    int32_t code = 0;
    for (size_t size; *text; text += size) {
        size = utf8_next(text, strnlen(text, 4), &code);
        if (code != ' ' && !utf8_is_control(code)) break;
    }
    return text;
}

/* The place in `text` after the word, or NULL. */
static const char *take_word(const char *text, const char *word)
{
    while (*(word = skip_gaps(word))) {
        text = skip_gaps(text);
        for (size_t size = strcspn(word, " \t\n"); size; size--) {
            if (*text++ != *word++) return NULL;
        }
    }
    return text;
}

size_t words_spelling(const char *text, const asr_word *words, size_t count)
{
    for (size_t i = 0; i < count && (text = take_word(text, words[i].text)); i++) {
        if (!*skip_gaps(text)) return i + 1;
    }
    return 0;
}

/* Up to the next space, or in a script without spaces up to the next letter. */
static Fitted cut_word(const char *text)
{
    Fitted word = {.text = text};
    const char *at = skip_gaps(text);
    for (bool stands_alone = false; *at && skip_gaps(at) == at;) {
        int32_t code = 0;
        size_t size = utf8_next(at, strnlen(at, 4), &code);
        if (word_character_size(at) && utf8proc_charwidth(code)) {
            if (word.letters && (stands_alone || is_unspaced_script(code))) break;
            stands_alone = is_unspaced_script(code);
            word.letters++;
        }
        at += size;
    }
    word.size = (size_t)(at - text);
    return word;
}

/* A word is still the same one if only its case or punctuation has changed. */
static uint64_t hash_letters(const char *text, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size;) {
        int32_t code = 0;
        bool is_letter = word_character_size(text + at);
        at += utf8_next(text + at, size - at, &code);
        if (is_letter) hash = random_mix(hash, (uint64_t)utf8proc_tolower(code));
    }
    return hash;
}

/* By their longest common subsequence. */
static bool match(Fitted *words, size_t count, const asr_word *known, size_t known_count,
                  Error *error)
{
    size_t stride = known_count + 1;
    if (!known_count || count + 1 > MOST_CELLS / stride) return true;
    uint16_t *common = allocate((count + 1) * stride, sizeof *common, error);
    uint64_t *hashes = common ? allocate(count + known_count, sizeof *hashes, error) : NULL;
    if (!hashes) {
        free(common);
        return false;
    }
    for (size_t i = 0; i < count; i++) hashes[i] = hash_letters(words[i].text, words[i].size);
    for (size_t j = 0; j < known_count; j++)
        hashes[count + j] = hash_letters(known[j].text, strlen(known[j].text));
    for (size_t i = count; i--;) {
        for (size_t j = known_count; j--;) {
            uint16_t *cell = &common[i * stride + j];
            *cell = cell[1] > cell[stride] ? cell[1] : cell[stride];
            if (hashes[i] == hashes[count + j]) *cell = cell[stride + 1] + 1;
        }
    }
    for (size_t i = 0, j = 0; i < count && j < known_count;) {
        const uint16_t *cell = &common[i * stride + j];
        if (hashes[i] == hashes[count + j]) {
            words[i++].known = &known[j++];
        } else {
            *(cell[1] > cell[stride] ? &j : &i) += 1;
        }
    }
    free(common);
    free(hashes);
    return true;
}

static bool link_words(asr_segment *segment, const Fitted *words, size_t count, Error *error)
{
    const asr_word **link = &segment->words;
    double now = segment->start, pace = 0;
    for (size_t i = 0; i < count; i++) {
        if (!words[i].known && (!i || words[i - 1].known)) {
            size_t end = i, letters = 0;
            while (end < count && !words[end].known) letters += words[end++].letters + 1;
            double until = end < count ? words[end].known->start : segment->end;
            pace = fmax(0, until - now) / (double)letters;
        }
        asr_word *word = allocate(1, sizeof *word, error);
        if (!word) return false;
        *word = words[i].known ? *words[i].known
                               : (asr_word){.start = now,
                                            .end = now + pace * (double)(words[i].letters + 1),
                                            .probability = NAN};
        word->next = NULL;
        word->text = text_format(error, "%.*s", (int)words[i].size, words[i].text);
        *link = word;
        link = &word->next;
        now = word->end;
        if (!word->text) return false;
    }
    return true;
}

bool segment_fit_words(Segment *segment, const asr_word *known, size_t count, Error *error)
{
    const char *text = segment->public.text;
    bool is_spelled = count && words_spelling(text, known, count) == count;
    Buffer list = {0};
    for (size_t i = 0; is_spelled ? i < count : *skip_gaps(text) != '\0'; i++) {
        Fitted word = is_spelled ? (Fitted){text, (size_t)(take_word(text, known[i].text) - text),
                                            .known = &known[i]}
                                 : cut_word(text);
        buffer_append(&list, &word, sizeof word);
        text += word.size;
    }
    Fitted *words = (Fitted *)list.data;
    size_t word_count = list.size / sizeof *words;
    bool ok = buffer_check(&list, error) &&
              (is_spelled || match(words, word_count, known, count, error)) &&
              link_words(&segment->public, words, word_count, error);
    buffer_free(&list);
    return ok;
}

Segment *segment_copy_with_words(const asr_segment *source, Error *error)
{
    Segment *copy = segment_copy(source, error);
    if (!copy || source->words || segment_fit_words(copy, NULL, 0, error)) return copy;
    segment_free(copy);
    return NULL;
}
