/* One reader for each kind of manifest. They overwrite the text that they read. */
#ifndef ASR_DATA_MANIFEST_READERS_H
#define ASR_DATA_MANIFEST_READERS_H

#include "data/manifest/builder.h"

/* Any kind of manifest that is one file. */
bool manifest_parse(Builder *builder, Lines lines, Error *error);

/* The line near the top that is most like a table's header. */
typedef struct {
    size_t line; /* 0 if none names a column that we read */
    char separator;
    bool has[COLUMN_COUNT];
    size_t known, filled; /* how many columns we read, and how many cells are not empty */
    bool has_spaces;
} TableHeader;

TableHeader table_find_header(Lines lines, bool has_source);
bool table_read(Builder *builder, Lines lines, Error *error);

bool json_lines_recognise(Lines lines);
bool json_lines_read(Builder *builder, Lines lines, Error *error);

bool kaldi_read_folder(Builder *builder, const char *path, Error *error);

/* Lines of "id words". */
bool kaldi_read_text(Builder *builder, Lines lines, Error *error);

#endif
