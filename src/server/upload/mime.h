/* The syntax of MIME's headers and its transfer encodings (RFC 2045). */
#ifndef ASR_SERVER_UPLOAD_MIME_H
#define ASR_SERVER_UPLOAD_MIME_H

#include "base/buffer.h"

/* Whether a header's value, before its parameters, is that word in any case. */
bool mime_is(const char *header, const char *word);

/* Replaces `value` with a parameter's, in quotes or not, or in RFC 2231's form NAME*=UTF-8''TEXT.
 * False if the header has none of that name. */
bool mime_parameter(const char *header, const char *name, Buffer *value);

typedef enum { TRANSFER_PLAIN, TRANSFER_BASE64, TRANSFER_QUOTED } TransferEncoding;

/* Start from its encoding. */
typedef struct {
    TransferEncoding encoding;
    char held[4]; /* a group of base64, or an escape, that is not yet whole */
    size_t held_count;
} TransferDecoder;

/* Appends what the next bytes complete. False if they are not in that encoding. */
bool transfer_decode(TransferDecoder *decoder, const char *bytes, size_t size, Buffer *out);

/* Appends the text as UTF-8. False if the charset is unknown, or the text is not in it. */
bool charset_convert(const char *charset, const Buffer *text, Buffer *out);

#endif
