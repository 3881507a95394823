#include "transcribe/arpa.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/buffer.h"
#include "base/utf8.h"

#define SPACES " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define IMPOSSIBLE (-99.0f)

enum { LONGEST_LINE = 4096, LONGEST_PREAMBLE = 1000 };

typedef struct {
    gzFile file;
    NgramModel *model;
    char line[LONGEST_LINE + 2];
    size_t number;
    bool in_data, ended;
    int order; /* of the section that is being read; 0 in the header */
    long long declared[MAX_NGRAM_ORDER + 1], found[MAX_NGRAM_ORDER + 1];
} Reader;

static bool read_preamble(Reader *reader, const char *text, Error *error)
{
    if (strncmp(text, "mmap lm ", strlen("mmap lm ")) == 0 ||
        strncmp(text, "blmt", strlen("blmt")) == 0)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "a binary model; give the ARPA file that it was made from");
    if (strcmp(text, "iARPA") == 0 || strncmp(text, "qARPA", strlen("qARPA")) == 0)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "one of IRSTLM's own forms; convert it with 'compile-lm --text=yes'");
    reader->in_data = strcmp(text, "\\data\\") == 0;
    return reader->in_data || reader->number < LONGEST_PREAMBLE ||
           FAIL(error, ASR_ERROR_FORMAT,
                "there is no \\data\\ line yet, so this is not an ARPA file");
}

static bool read_count(Reader *reader, const char *text, Error *error)
{
    char *rest = NULL;
    long order = strncmp(text, "ngram", strlen("ngram")) == 0
                     ? strtol(text + strlen("ngram"), &rest, 10)
                     : 0;
    if (order < 1 || rest[strspn(rest, SPACES)] != '=')
        return FAIL(error, ASR_ERROR_FORMAT, "expected 'ngram N=COUNT' or '\\1-grams:'");
    if (order > MAX_NGRAM_ORDER)
        return FAIL(error, ASR_ERROR_FORMAT, "its order is above the limit of %d", MAX_NGRAM_ORDER);
    reader->declared[order] = strtoll(strchr(rest, '=') + 1, &rest, 10);
    return !*rest || FAIL(error, ASR_ERROR_FORMAT, "the count is not a whole number");
}

static bool read_heading(Reader *reader, const char *text, Error *error)
{
    reader->ended = strcmp(text, "\\end\\") == 0;
    char *rest = NULL;
    long order = strtol(text + 1, &rest, 10);
    if (!reader->ended &&
        (order != reader->order + 1 || order > MAX_NGRAM_ORDER || strcmp(rest, "-grams:") != 0))
        return FAIL(error, ASR_ERROR_FORMAT, "expected '\\%d-grams:' or '\\end\\'",
                    reader->order + 1);
    for (int i = 1; i <= (reader->ended ? MAX_NGRAM_ORDER : reader->order); i++) {
        if (reader->found[i] != reader->declared[i])
            return FAIL(error, ASR_ERROR_FORMAT,
                        "there are %lld %d-grams, and the header says %lld", reader->found[i], i,
                        reader->declared[i]);
    }
    reader->order++;
    return !reader->ended || reader->found[1] ||
           FAIL(error, ASR_ERROR_FORMAT, "the model has no words");
}

static bool read_number(const char *field, float *number)
{
    if (!field) return false;
    char *rest = NULL;
    float value = strtof(field, &rest);
    *number = fmaxf(value, IMPOSSIBLE);
    return value < -IMPOSSIBLE && !*rest;
}

static bool read_gram(Reader *reader, char *text, Error *error)
{
    char *rest = NULL;
    const char *word = "";
    float logprob = 0, backoff = 0;
    WordKey words[MAX_NGRAM_ORDER];
    bool ok = read_number(strtok_r(text, SPACES, &rest), &logprob);
    for (int i = 0; ok && i < reader->order; i++) {
        word = strtok_r(NULL, SPACES, &rest);
        if (word && strcmp(word, "<UNK>") == 0) word = "<unk>";
        if (word) words[i] = word_key_of(word, strlen(word));
        ok = word;
    }
    const char *last = ok ? strtok_r(NULL, SPACES, &rest) : NULL;
    if (!ok || (last && (!read_number(last, &backoff) || strtok_r(NULL, SPACES, &rest))))
        return FAIL(error, ASR_ERROR_FORMAT,
                    "expected a log-probability, a %d-gram, and perhaps a back-off weight",
                    reader->order);
    /* IRSTLM's rounding can give a little more than certainty. */
    logprob = fminf(logprob, 0);
    reader->found[reader->order]++;
    return reader->order == 1
               ? ngram_add_word(reader->model, word, strlen(word), logprob, backoff, error)
               : ngram_add(reader->model, words, reader->order, logprob, backoff, error);
}

static bool read_line(Reader *reader, Error *error)
{
    char *text = reader->line;
    size_t size = strlen(text);
    if (size > LONGEST_LINE)
        return FAIL(error, ASR_ERROR_FORMAT, "longer than the limit of %d bytes", LONGEST_LINE);
    if (!utf8_valid(text, size))
        return FAIL(error, ASR_ERROR_FORMAT, "not UTF-8 text; convert it with iconv");
    while (size && strchr(SPACES, text[size - 1])) text[--size] = '\0';
    if (strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, SPACES);
    if (!reader->in_data) return read_preamble(reader, text, error);
    if (!*text) return true;
    if (*text == '\\') return read_heading(reader, text, error);
    return reader->order ? read_gram(reader, text, error) : read_count(reader, text, error);
}

bool arpa_read(const char *path, const atomic_bool *interrupted, NgramModel *model, Error *error)
{
    *model = (NgramModel){0};
    Reader reader = {gzopen(path, "rbe"), .model = model};
    if (!reader.file) return FAIL_ERRNO(error, path, "open");
    bool ok = true;
    /* It reads on after the end, since that is where gzip's checksum lies. */
    while (ok && gzgets(reader.file, reader.line, sizeof reader.line)) {
        reader.number++;
        ok = reader.ended || read_line(&reader, error);
        if (!ok) error_prefix(error, "%s:%zu", path, reader.number);
        if (interrupted && *interrupted) ok = FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
    }
    int status = Z_OK;
    const char *cause = gzerror(reader.file, &status);
    if (ok && status != Z_OK) ok = FAIL(error, ASR_ERROR_FILE, "%s", cause);
    gzclose(reader.file);
    return ok &&
           (reader.ended || FAIL(error, ASR_ERROR_FORMAT, "%s: there is no %s line, so it is %s",
                                 path, reader.in_data ? "\\end\\" : "\\data\\",
                                 reader.in_data ? "cut short" : "not an ARPA file"));
}

struct ArpaList {
    ArpaList *next;
    char *path;
    NgramModel model;
};

const NgramModel *arpa_list_get(ArpaList **list, const char *path, const atomic_bool *interrupted,
                                Error *error)
{
    for (const ArpaList *item = *list; item; item = item->next) {
        if (strcmp(item->path, path) == 0) return &item->model;
    }
    ArpaList *item = allocate(1, sizeof *item, error);
    if (item) item->path = text_format(error, "%s", path);
    if (!item || !item->path || !arpa_read(path, interrupted, &item->model, error)) {
        arpa_list_free(item);
        return NULL;
    }
    item->next = *list;
    *list = item;
    return &item->model;
}

void arpa_list_free(ArpaList *list)
{
    for (ArpaList *next = NULL; list; list = next) {
        next = list->next;
        ngram_free(&list->model);
        free(list->path);
        free(list);
    }
}
