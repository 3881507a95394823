/* Parses multipart/form-data (RFC 7578, RFC 2046) as it arrives, and holds little of it.
 * libmicrohttpd's parser refuses many forms that those allow. */
#ifndef ASR_SERVER_UPLOAD_MULTIPART_H
#define ASR_SERVER_UPLOAD_MULTIPART_H

#include "server/fault.h"
#include "server/upload/mime.h"

/* The next bytes of a part, decoded. An empty part has one such piece, with none. */
typedef struct {
    const char *name, *file_name; /* the second is NULL unless it has one */
    bool is_first;
    const char *bytes;
    size_t size;
} PartPiece;

/* Sets the parser's fault if it fails. */
typedef bool PartSink(void *user, const PartPiece *piece);

typedef enum { IN_PREAMBLE, IN_HEADERS, IN_BODY, IN_EPILOGUE } MultipartPlace;

/* Start from the first three fields. */
typedef struct {
    PartSink *sink;
    void *user;
    Fault *fault;

    Buffer delimiter;
    Buffer held;
    size_t lead; /* of those bytes: a line break that a delimiter may use, but that is no content */
    MultipartPlace place;
    int part_count;
    Buffer form_charset;

    /* Of the present part: */
    Buffer name, file_name, charset, decoded;
    TransferDecoder decoder;
    bool has_begun;
} Multipart;

/* Call multipart_free even if these fail. */
bool multipart_begin(Multipart *parser, const char *content_type);
bool multipart_read(Multipart *parser, const char *bytes, size_t size);
bool multipart_end(Multipart *parser);
void multipart_free(Multipart *parser);

#endif
