#include "transcribe/timing/word_edges.h"

/* In frames. Speech that lies further than LONGEST_STRETCH from any word is something else, such as
 * a breath. Attention peaks about LEAD after a token begins, and may miss its speech by SLACK. */
enum { LONGEST_STRETCH = 45, LEAD = 10, SLACK = 20 };

/* The middle of the speech that warping gave the word. */
static int centre_of(MelFrames mel, const Word *word)
{
    int end = MIN(word->end_frame, mel.count), spoken = 0, frame = word->start_frame;
    for (int t = word->start_frame; t < end; t++) spoken += mel.marks[t].spoken;
    if (!spoken) return (word->start_frame + end) / 2;
    for (int passed = 0; (passed += mel.marks[frame].spoken) <= spoken / 2;) frame++;
    return frame;
}

/* The speech nearest to a token's peak, or -1 if that is not where warping put its word: it may
 * have jumped to a twin. */
static int speech_at_peak(MelFrames mel, const Word *word, int peak)
{
    if (peak < word->start_frame - SLACK || peak > word->end_frame + SLACK) return -1;
    for (int distance = 0; distance <= SLACK; distance++) {
        for (int t = peak - distance; t <= peak + distance; t += MAX(2 * distance, 1)) {
            if (t >= 0 && t < mel.count && mel.marks[t].spoken) return t;
        }
    }
    return -1;
}

/* A first token looks to the start of the audio, so its word is the last speech before the next
 * token. Punctuation looks ahead to the next speech, so there warping knows better. */
static int speech_before_second(MelFrames mel, const Alignment *alignment, const Word *words,
                                int count)
{
    int limit = words->end_frame;
    const Word *next = words->spoken_end > 1               ? words
                       : count > 1 && words[1].spoken == 1 ? words + 1
                                                           : NULL;
    int peak = next ? speech_at_peak(mel, next, alignment->peaks[1]) : -1;
    if (peak >= 0) limit = next == words ? peak : MAX(limit, peak);
    for (int t = MIN(limit, mel.count) - 1, spoken = 0; t >= words->start_frame; t--) {
        spoken += mel.marks[t].spoken;
        if (spoken == LEAD / 2) return t;
    }
    return -1;
}

/* Frames of speech in a word's first and last tokens. */
typedef struct {
    int first, last;
} WordAnchors;

static WordAnchors anchor(MelFrames mel, const Alignment *alignment, const Word *words, int count,
                          int index)
{
    const Word *word = &words[index];
    WordAnchors found = {-1, -1};
    if (alignment->has_peaks) {
        found.first = word->spoken ? speech_at_peak(mel, word, alignment->peaks[word->spoken])
                                   : speech_before_second(mel, alignment, words, count);
        if (word->spoken_end - word->spoken > 1)
            found.last = speech_at_peak(mel, word, alignment->peaks[word->spoken_end - 1]);
    }
    if (found.first < 0)
        found.first = found.last < 0 ? centre_of(mel, word) : MIN(found.last, centre_of(mel, word));
    found.last = MAX(found.first, found.last);
    return found;
}

void words_fit_to_speech(MelFrames mel, const Alignment *alignment, Word *words, int count)
{
    WordAnchors anchors[MAX_HYPOTHESIS_LENGTH];
    for (int i = 0; i < count; i++) {
        anchors[i] = anchor(mel, alignment, words, count, i);
        if (i) anchors[i].first = MAX(anchors[i].first, anchors[i - 1].last);
        anchors[i].last = MAX(anchors[i].last, anchors[i].first);
    }
    for (int i = 0; i < count; i++) {
        /* The speech around its anchors, and whether a neighbour shares it. */
        int begin = anchors[i].first, end = anchors[i].last;
        if (end >= mel.count || !mel.marks[begin].spoken) continue;
        int earliest = i ? anchors[i - 1].last : -1;
        int latest = i + 1 < count ? anchors[i + 1].first : mel.count + 1;
        while (begin > 0 && begin > earliest && mel.marks[begin - 1].spoken) begin--;
        while (end < mel.count && end < latest && mel.marks[end].spoken) end++;
        Word *word = &words[i];
        if (begin > earliest ? begin > word->start_frame - LONGEST_STRETCH
                             : word->start_frame < earliest - SLACK)
            word->start_frame = begin > earliest ? begin : (earliest + anchors[i].first) / 2;
        if (end < latest ? end < word->end_frame + LONGEST_STRETCH
                         : word->end_frame <= word->start_frame)
            word->end_frame = end < latest ? end : (anchors[i].last + latest) / 2;
    }
}
