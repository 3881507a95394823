/* Scripts that put no spaces between words. */
#ifndef ASR_TEXT_UNSPACED_H
#define ASR_TEXT_UNSPACED_H

#include <stdbool.h>
#include <stdint.h>

/* For a letter or a digit. The scripts' blocks hold some punctuation too. */
bool is_unspaced_script(int32_t code);

#endif
