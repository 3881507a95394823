/* Hashes of recordings, options and models, which tell whether work has been done before. They are
 * stored, so a change to how they are made has every output redone. */
#ifndef ASR_CLI_FILES_FINGERPRINT_H
#define ASR_CLI_FILES_FINGERPRINT_H

#include "cli/command.h"

uint64_t fingerprint_bytes(uint64_t seed, const void *bytes, size_t size);

/* NULL counts as "". */
uint64_t fingerprint_text(uint64_t seed, const char *text);

/* Of where a path leads, whether or not the file exists. */
uint64_t fingerprint_place(const char *path);

/* Of a name in a folder, wherever that is moved on its disk. 0 if the file system cannot tell. */
uint64_t fingerprint_entry(const char *path);

/* Of a file's size, its time and samples of its content, which is quick and survives a move. Like
 * the next, it is 0 for what is not a regular file that can be read. */
uint64_t fingerprint_stamp(const char *path);

/* Of all of its content. It is 0 too if the command is interrupted. */
uint64_t fingerprint_content(const char *path);

/* Of the library's options that can change a transcript, with the files and the model that they
 * name. It opens no model. */
uint64_t fingerprint_options(const Arguments *arguments);

#endif
