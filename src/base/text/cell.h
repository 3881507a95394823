/* The cells of the tables that we write, which no spreadsheet or terminal may obey.
 *
 * A cell that needs it begins with an apostrophe, a spreadsheet's own mark of text, and then has
 * \u001b and the like for control characters. The reader drops only a mark that the writer would
 * have put there, so 'tis in anyone's table stays as it is. */
#ifndef ASR_BASE_TEXT_CELL_H
#define ASR_BASE_TEXT_CELL_H

#include "base/buffer.h"

/* `text` is valid UTF-8. */
void cell_append(Buffer *out, const char *text);

/* Undoes that in place, and returns the new length. */
size_t cell_restore(char *cell);

#endif
