#include "transcribe/timing/words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/text/utf8.h"
#include "text/unspaced.h"
#include "transcribe/timing/word_edges.h"

enum { LONGEST_MEDIAN = 70, SHORTEST_WORD = 2 }; /* frames */

/* What matters about the fewest tokens that make whole characters. */
typedef struct {
    int end;
    bool after_space, spoken, mark, opening, unspaced_script;
} Piece;

void words_list_tokens(const Model *model, const SegmentQueue *segments, Alignment *alignment)
{
    alignment->count = 0;
    for (const Segment *segment = segments->first; segment; segment = segment->next) {
        for (size_t i = 0; i < segment->public.token_count; i++) {
            if (model_is_text(model, segment->tokens[i]))
                alignment->tokens[alignment->count++] = segment->tokens[i];
        }
    }
}

static bool continues_character(const Model *model, int32_t token)
{
    size_t size = 0;
    const char *bytes = tokenizer_bytes(model->tokenizer, token, &size);
    return size && (*bytes & 0xc0) == 0x80;
}

static Piece read_piece(const Model *model, const int32_t *tokens, int first, int limit,
                        Buffer *bytes)
{
    Piece piece = {.end = first + 1};
    while (piece.end < limit && continues_character(model, tokens[piece.end])) piece.end++;
    buffer_truncate(bytes, 0);
    model_append_bytes(model, tokens + first, piece.end - first, bytes);
    piece.after_space = *buffer_text(bytes) == ' ';
    for (size_t at = 0; at < bytes->size && !piece.spoken;) {
        int32_t code = 0;
        at += utf8_next(bytes->data + at, bytes->size - at, &code);
        utf8proc_category_t kind = utf8proc_category(code);
        piece.mark = kind >= UTF8PROC_CATEGORY_MN && kind <= UTF8PROC_CATEGORY_ME;
        piece.spoken = kind != UTF8PROC_CATEGORY_ZS && kind != UTF8PROC_CATEGORY_CC &&
                       (kind < UTF8PROC_CATEGORY_PC || kind > UTF8PROC_CATEGORY_PO);
        piece.opening |= kind == UTF8PROC_CATEGORY_PS || kind == UTF8PROC_CATEGORY_PI;
        piece.unspaced_script = piece.spoken && is_unspaced_script(code);
    }
    return piece;
}

/* Punctuation joins the word that it touches. Between spaces, as in French, it joins the word
 * before unless it opens something. */
int words_split(const Model *model, const int32_t *tokens, Word whole, Word *words, int count,
                Buffer *bytes)
{
    Word *first_word = &words[count], *word = first_word;
    *word = whole;
    bool after_unspaced = false, after_opening = false;
    for (int at = whole.first; at < whole.end;) {
        Piece piece = read_piece(model, tokens, at, whole.end, bytes);
        bool unspaced =
            piece.unspaced_script || (after_unspaced && (piece.spoken || piece.opening));
        bool begins = piece.after_space || (unspaced && !piece.mark);
        if (piece.after_space && !word->spoken_end && word > first_word && !after_opening)
            (--word)->end = at;
        if (begins && word->spoken_end) *++word = (Word){whole.segment, .first = at};
        if (piece.spoken) {
            if (!word->spoken_end) word->spoken = at;
            word->spoken_end = piece.end;
            after_unspaced = piece.unspaced_script || (piece.mark && after_unspaced);
        }
        after_opening = piece.opening;
        at = word->end = piece.end;
    }
    if (!word->spoken_end && word > first_word) {
        (--word)->end = whole.end;
    } else if (!word->spoken_end) {
        word->spoken = word->first;
        word->spoken_end = word->end;
    }
    return (int)(word - words) + 1;
}

/* A digit stands for a whole word. */
static int frames_to_say(const Model *model, int32_t token)
{
    enum { USUAL_TOKEN = 30, USUAL_DIGIT = 45 };
    size_t size = 0;
    const char *bytes = tokenizer_bytes(model->tokenizer, token, &size);
    int digits = 0;
    for (size_t i = 0; i < size; i++) digits += bytes[i] >= '0' && bytes[i] <= '9';
    return digits ? digits * USUAL_DIGIT : USUAL_TOKEN;
}

bool words_mark(const Model *model, Alignment *alignment, Error *error)
{
    if (!alignment->count) return true;
    Word words[MAX_HYPOTHESIS_LENGTH];
    Buffer bytes = {0};
    int count =
        words_split(model, alignment->tokens, (Word){.end = alignment->count}, words, 0, &bytes);
    for (const Word *word = words; word < words + count; word++) {
        for (int i = word->first; i < word->end; i++) {
            alignment->continues_word[i] = i > word->first;
            alignment->lengths[i] = i >= word->spoken && i < word->spoken_end
                                        ? frames_to_say(model, alignment->tokens[i])
                                        : 0;
        }
    }
    bool ok = buffer_check(&bytes, error);
    buffer_free(&bytes);
    return ok;
}

static int compare_ints(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* The path spends a pause in the word after it, or in the last word before it. With no word from
 * the detector, a word at a boundary is cut to twice the usual length, or to that for each token of
 * a long word. */
static void shorten_at_boundaries(Word *words, int count)
{
    int lengths[MAX_HYPOTHESIS_LENGTH];
    for (int i = 0; i < count; i++) lengths[i] = words[i].end_frame - words[i].start_frame;
    qsort(lengths, count, sizeof *lengths, compare_ints);
    int usual = MIN(lengths[count / 2], LONGEST_MEDIAN);
    for (int i = 0; i < count; i++) {
        Word *word = &words[i];
        int longest = usual * (1 + word->spoken_end - word->spoken);
        if (!i || word[-1].segment != word->segment || word[-1].spoken_end < word->spoken) {
            word->start_frame = MAX(word->start_frame, word->end_frame - longest);
        } else if (i == count - 1 || word[1].segment != word->segment) {
            word->end_frame = MIN(word->end_frame, word->start_frame + longest);
        }
    }
}

void words_time(const Window *window, const Alignment *alignment, Word *words, int count)
{
    for (int i = 0; i < count; i++) {
        words[i].start_frame = alignment->frames[words[i].spoken];
        words[i].end_frame =
            alignment->frames[words[i].spoken_end] - alignment->gaps[words[i].spoken_end - 1];
    }
    if (window->mel.marks) {
        words_fit_to_speech(window->mel, alignment, words, count);
    } else {
        shorten_at_boundaries(words, count);
    }
    /* Every word gets a length, where the window has room. */
    for (int i = 0; i < count; i++) {
        if (i) words[i].start_frame = MAX(words[i].start_frame, words[i - 1].end_frame);
        words[i].end_frame = MAX(words[i].end_frame, words[i].start_frame + SHORTEST_WORD);
    }
    for (int i = count - 1, limit = window->mel.count; i >= 0; limit = words[i--].start_frame) {
        words[i].end_frame = MIN(words[i].end_frame, limit);
        words[i].start_frame =
            MAX(0, MIN(words[i].start_frame, words[i].end_frame - SHORTEST_WORD));
    }
}

bool words_prepend(const Model *model, const Window *window, const Alignment *alignment,
                   const Word *word, Error *error)
{
    asr_word *made = allocate(1, sizeof *made, error);
    if (!made) return false;
    *made = (asr_word){
        word->segment->public.words,
        text_of_tokens(model, alignment->tokens + word->first, word->end - word->first, error),
        window_time(window, word->start_frame), window_end_time(window, word->end_frame), 0};
    word->segment->public.words = made;
    for (int i = word->spoken; i < word->spoken_end; i++)
        made->probability += alignment->probabilities[i];
    made->probability /= word->spoken_end - word->spoken;
    return made->text;
}

bool words_attach(const Model *model, const Window *window, const Alignment *alignment,
                  SegmentQueue *segments, Error *error)
{
    Word words[MAX_HYPOTHESIS_LENGTH], whole = {0};
    Buffer bytes = {0};
    int count = 0;
    for (Segment *segment = segments->first; segment; segment = segment->next) {
        whole = (Word){segment, .first = whole.end, .end = whole.end};
        for (size_t i = 0; i < segment->public.token_count; i++)
            whole.end += model_is_text(model, segment->tokens[i]);
        count = words_split(model, alignment->tokens, whole, words, count, &bytes);
    }
    bool ok = buffer_check(&bytes, error);
    buffer_free(&bytes);
    if (count) words_time(window, alignment, words, count);
    while (ok && count) ok = words_prepend(model, window, alignment, &words[--count], error);
    return ok;
}
