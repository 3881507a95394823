/* Text and bytes inside HTML or XML. */
#ifndef ASR_BASE_TEXT_MARKUP_H
#define ASR_BASE_TEXT_MARKUP_H

#include "base/buffer.h"

/* For an element's content or a quoted attribute. What XML cannot hold, such as a control character
 * or invalid UTF-8, becomes U+FFFD. */
void markup_append_text(Buffer *out, const char *text, size_t size);

/* A data: URL for a file's content, of a media type such as "audio/wav". */
void markup_append_data(Buffer *out, const char *type, const Buffer *file);

static inline void markup_append_png(Buffer *out, const Buffer *png)
{
    markup_append_data(out, "image/png", png);
}

#endif
