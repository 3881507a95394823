#include "decode/steering/arpa.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/text/lines.h"
#include "base/text/text_file.h"

#define SPACES " \t\r\n"
#define IMPOSSIBLE (-99.0f)

enum { LONGEST_LINE = 4096, LONGEST_PREAMBLE = 1000 };

typedef struct {
    NgramModel *model;
    TextDecoder decoder;
    Buffer text; /* decoded, and not yet taken */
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

static bool read_line(Reader *reader, TextSpan line, Error *error)
{
    if (line.size > LONGEST_LINE)
        return FAIL(error, ASR_ERROR_FORMAT, "longer than the limit of %d bytes", LONGEST_LINE);
    while (line.size && strchr(SPACES, line.data[line.size - 1])) line.size--;
    char *text = span_text(line);
    text += strspn(text, SPACES);
    if (!reader->in_data) return read_preamble(reader, text, error);
    if (!*text) return true;
    if (*text == '\\') return read_heading(reader, text, error);
    return reader->order ? read_gram(reader, text, error) : read_count(reader, text, error);
}

/* Unless the text is complete, its last line waits for more: even a CR may be half of an ending. */
static bool read_lines(Reader *reader, bool complete, Error *error)
{
    Lines lines = {.rest = reader->text.data};
    size_t taken = 0;
    for (TextSpan line; !reader->ended && lines_next(&lines, &line);) {
        bool open = !*lines.rest && lines.rest[-1] != '\n';
        if (open && !complete && line.size <= LONGEST_LINE) break;
        reader->number++;
        if (!read_line(reader, line, error)) return false;
        taken = (size_t)(lines.rest - reader->text.data);
    }
    buffer_consume(&reader->text, taken);
    return true;
}

static bool read_block(Reader *reader, const char *bytes, size_t size, Error *error)
{
    /* The lines before bytes that are not text come first, since they may name a binary form. */
    Error fault;
    bool decoded = text_decode(&reader->decoder, bytes, size, &reader->text, &fault);
    if (reader->text.size && !read_lines(reader, decoded && !size, error)) return false;
    if (decoded || reader->ended) return true;
    reader->number++;
    *error = fault;
    return false;
}

bool arpa_read(const char *path, const atomic_bool *interrupted, NgramModel *model, Error *error)
{
    *model = (NgramModel){0};
    gzFile file = gzopen(path, "rbe");
    if (!file) return FAIL_ERRNO(error, path, "open");
    Reader reader = {.model = model};
    char block[1 << 16];
    bool ok = true;
    /* It reads on after the end, since that is where gzip's checksum lies. */
    for (int size = 1; ok && size;) {
        size = gzread(file, block, sizeof block);
        int status = Z_OK;
        const char *cause = gzerror(file, &status);
        if (size <= 0 && status != Z_OK) {
            ok = FAIL(error, ASR_ERROR_FILE, "%s", cause);
        } else if (interrupted && *interrupted) {
            ok = FAIL(error, ASR_ERROR_CANCELLED, "interrupted");
        } else if (!reader.ended && !read_block(&reader, block, (size_t)size, error)) {
            error_prefix(error, "%s:%zu", path, reader.number);
            ok = false;
        }
    }
    gzclose(file);
    text_decoder_free(&reader.decoder);
    buffer_free(&reader.text);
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
