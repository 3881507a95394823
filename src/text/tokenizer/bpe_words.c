#include "text/tokenizer/bpe_words.h"

#include <stdlib.h>
#include <string.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/text/utf8.h"

/* Unicode's White_Space. PCRE2's own \s takes U+180E too, which `tokenizers` does not. */
#define SPACE "\\t-\\r\\x{85}\\p{Z}"

/* `tokenizers` follows Unicode 16 and PCRE2 10.42 only Unicode 14, so the additions are listed. */
#define LETTER                                                                                     \
    "\\p{L}\\x{1c89}\\x{1c8a}\\x{a7cb}-\\x{a7cd}\\x{a7da}-\\x{a7dc}\\x{105c0}-\\x{105f3}"          \
    "\\x{10d4a}-\\x{10d65}\\x{10d6f}-\\x{10d85}\\x{10ec2}-\\x{10ec4}\\x{1123f}\\x{11240}"          \
    "\\x{11380}-\\x{11389}\\x{1138b}\\x{1138e}\\x{11390}-\\x{113b5}\\x{113b7}\\x{113d1}\\x{113d3}" \
    "\\x{11bc0}-\\x{11be0}\\x{11f02}\\x{11f04}-\\x{11f10}\\x{11f12}-\\x{11f33}\\x{1342f}"          \
    "\\x{13441}-\\x{13446}\\x{13460}-\\x{143fa}\\x{16100}-\\x{1611d}\\x{16d40}-\\x{16d6c}"         \
    "\\x{18cff}\\x{1b132}\\x{1b155}\\x{1df25}-\\x{1df2a}\\x{1e030}-\\x{1e06d}"                     \
    "\\x{1e4d0}-\\x{1e4eb}\\x{1e5d0}-\\x{1e5ed}\\x{1e5f0}\\x{2b739}\\x{2ebf0}-\\x{2ee5d}"          \
    "\\x{31350}-\\x{323af}"
#define NUMBER                                                                                     \
    "\\p{N}\\x{10d40}-\\x{10d49}\\x{116d0}-\\x{116e3}\\x{11bf0}-\\x{11bf9}\\x{11f50}-\\x{11f59}"   \
    "\\x{16130}-\\x{16139}\\x{16d70}-\\x{16d79}\\x{1ccf0}-\\x{1ccf9}\\x{1d2c0}-\\x{1d2d3}"         \
    "\\x{1e4f0}-\\x{1e4f9}\\x{1e5f1}-\\x{1e5fa}"

static const char pattern[] = "'(?:[stmd]|re|ve|ll)"
                              "| ?[" LETTER "]+| ?[" NUMBER "]+| ?[^" SPACE LETTER NUMBER "]+"
                              "|[" SPACE "]+(?![^" SPACE "])|[" SPACE "]+";

struct BpeSplitter {
    pcre2_code *word;
};

BpeSplitter *bpe_splitter_create(Error *error)
{
    BpeSplitter *splitter = allocate(1, sizeof *splitter, error);
    if (!splitter) return NULL;
    int cause = 0;
    PCRE2_SIZE offset = 0;
    splitter->word = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED,
                                   PCRE2_UTF | PCRE2_ANCHORED, &cause, &offset, NULL);
    if (splitter->word) return splitter;
    error_set(error, ASR_ERROR_MEMORY, "cannot compile the word pattern: PCRE2 error %d", cause);
    free(splitter);
    return NULL;
}

void bpe_splitter_free(BpeSplitter *splitter)
{
    if (splitter) pcre2_code_free(splitter->word);
    free(splitter);
}

bool bpe_splitter_run(const BpeSplitter *splitter, const char *text, BpeWordVisitor *visit,
                      void *user, Error *error)
{
    size_t size = strlen(text);
    /* Checked once here, because PCRE2 would check the rest of the text at every word. */
    if (!utf8_valid(text, size)) return FAIL(error, ASR_ERROR_USAGE, "the text is not UTF-8");
    pcre2_match_data *match = pcre2_match_data_create(1, NULL);
    bool ok = match || FAIL_MEMORY(error);
    for (size_t at = 0; ok && at < size;) {
        /* Every character starts some alternative, so only memory can be lacking. */
        ok = pcre2_match(splitter->word, (PCRE2_SPTR)text, size, at, PCRE2_NO_UTF_CHECK, match,
                         NULL) > 0 ||
             FAIL_MEMORY(error);
        if (!ok) break;
        size_t end = pcre2_get_ovector_pointer(match)[1];
        ok = visit(user, text + at, end - at, error);
        at = end;
    }
    pcre2_match_data_free(match);
    return ok;
}
