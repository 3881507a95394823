/* The names of the formats, as constants, for tables and help texts. */
#ifndef ASR_TRANSCRIPT_FORMATS_NAMES_H
#define ASR_TRANSCRIPT_FORMATS_NAMES_H

/* A line for each format, in the order in which help and errors name them. X(NAME) stands for
 * `const Format format_NAME`, whose name is NAME. */
/* clang-format off */
#define EACH_FORMAT(X)                                                                             \
    X(txt)                                                                                         \
    X(json)                                                                                        \
    X(srt)                                                                                         \
    X(vtt)                                                                                         \
    X(ass)                                                                                         \
    X(md)                                                                                          \
    X(docx)                                                                                        \
    X(tsv)                                                                                         \
    X(ctm)                                                                                         \
    X(textgrid)                                                                                    \
    X(rttm)
/* clang-format on */

#define FORMAT_INDEX(name) FORMAT_INDEX_##name,
enum { EACH_FORMAT(FORMAT_INDEX) FORMAT_COUNT };

/* The names with commas between them, and then a string literal, as a constant. */
#define FORMAT_AFTER_COMMA(name) ", " #name
#define FORMAT_NAMES_WITH(...) (&(EACH_FORMAT(FORMAT_AFTER_COMMA) __VA_ARGS__)[sizeof ", " - 1])

#endif
