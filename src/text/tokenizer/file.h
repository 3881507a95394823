/* The content of a tokenizer.json. Its two tables hold some 100,000 strings, and making a tree of
 * them takes longer than all the rest of start-up, so they are read in place. */
#ifndef ASR_TEXT_TOKENIZER_FILE_H
#define ASR_TEXT_TOKENIZER_FILE_H

#include "base/buffer.h"
#include "base/json.h"

/* Points into TokenizerFile.content. Not NUL-terminated, and not checked to be UTF-8. */
typedef struct {
    const char *text;
    size_t size;
} TokenSpelling;

typedef struct {
    TokenSpelling spelling;
    int64_t id; /* not negative */
} VocabularyEntry;

typedef struct {
    TokenSpelling left, right;
} MergeEntry;

typedef struct {
    Buffer content;
    json_t *root;      /* everything, but with model.vocab and model.merges left empty */
    Buffer vocabulary; /* of VocabularyEntry */
    Buffer merges;     /* of MergeEntry, whether written "a b" or ["a", "b"] */
} TokenizerFile;

/* Call tokenizer_file_free even if it fails. */
bool tokenizer_file_parse(TokenizerFile *file, const char *json, size_t size, const char *path,
                          Error *error);
void tokenizer_file_free(TokenizerFile *file);

#endif
