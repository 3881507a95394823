/* What an output was made from. An output folder holds nothing but outputs, so this is kept twice
 * elsewhere: in an extended attribute, which follows the file when it moves, and in a log in
 * $XDG_STATE_HOME/asr, which outlasts editors and file systems that drop attributes. Both hold only
 * hashes. Where neither can be written, an output is judged by its time. */
#ifndef ASR_CLI_FILES_PROVENANCE_H
#define ASR_CLI_FILES_PROVENANCE_H

#include <stdbool.h>
#include <stdint.h>

/* The hashes are those of fingerprint.h. */
typedef struct {
    uint64_t place, stamp, content; /* of the input; the last two are 0 for a pipe */
    uint64_t options;
    uint64_t failures;             /* inputs that a table lacks */
    uint64_t text_size, text_hash; /* of the output before any edits */
} Provenance;

bool provenance_load(const char *path, Provenance *provenance);
void provenance_save(const char *path, const Provenance *provenance);

#endif
