#include "server/upload/multipart.h"

#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/text/utf8.h"

enum { MOST_PARTS = 10000, MOST_HEADER_BYTES = 1 << 14, MOST_PADDING = 1000, MOST_BOUNDARY = 256 };
enum { MOST_CONVERTED_MIB = 16, MOST_CHARSET = 64 };

#define BREAK "\r\n"
#define CHARSET_FIELD "_charset_" /* gives the charset of the parts after it */
#define REFUSE_FORM(parser, ...) REFUSE((parser)->fault, FAULT_REQUEST, NULL, __VA_ARGS__)

static bool check_memory(Multipart *parser)
{
    return !(parser->delimiter.failed || parser->held.failed || parser->form_charset.failed ||
             parser->name.failed || parser->file_name.failed || parser->charset.failed ||
             parser->decoded.failed) ||
           REFUSE_MEMORY(parser->fault);
}

bool multipart_begin(Multipart *parser, const char *content_type)
{
    static const char wanted[] = "multipart/form-data";
    Buffer *boundary = &parser->name;
    if (!content_type || !mime_is(content_type, wanted) ||
        !mime_parameter(content_type, "boundary", boundary) || !boundary->size ||
        boundary->size > MOST_BOUNDARY) {
        return REFUSE_FORM(
            parser, "the body must be %s with a boundary, as from: curl -F file=@talk.mp3", wanted);
    }
    buffer_printf(&parser->delimiter, BREAK "--%s", buffer_text(boundary));
    buffer_append_text(&parser->held, BREAK);
    return check_memory(parser);
}

/* ---- Headers ---- */

static bool read_encoding(Multipart *parser, const char *value)
{
    bool is_plain = mime_is(value, "binary") || mime_is(value, "8bit") || mime_is(value, "7bit");
    if (mime_is(value, "base64")) parser->decoder.encoding = TRANSFER_BASE64;
    if (mime_is(value, "quoted-printable")) parser->decoder.encoding = TRANSFER_QUOTED;
    return is_plain || parser->decoder.encoding != TRANSFER_PLAIN ||
           REFUSE_FORM(parser, "Content-Transfer-Encoding:%.100s is unknown", value);
}

static bool read_header(Multipart *parser, char *line)
{
    char *value = strchr(line, ':');
    if (!value) return true;
    *value++ = '\0';
    if (mime_is(line, "Content-Disposition")) {
        mime_parameter(value, "name", &parser->name);
        mime_parameter(value, "filename", &parser->file_name);
    }
    if (mime_is(line, "Content-Type")) mime_parameter(value, "charset", &parser->charset);
    return !mime_is(line, "Content-Transfer-Encoding") || read_encoding(parser, value);
}

/* Overwrites the lines, each of which follows a break. */
static bool begin_part(Multipart *parser, char *lines)
{
    if (++parser->part_count > MOST_PARTS)
        return REFUSE_FORM(parser, "the form has more than the limit of %d parts", MOST_PARTS);
    Buffer *own[] = {&parser->name, &parser->file_name, &parser->charset, &parser->decoded};
    for (size_t i = 0; i < COUNT_OF(own); i++) buffer_truncate(own[i], 0);
    parser->decoder = (TransferDecoder){TRANSFER_PLAIN};
    parser->has_begun = false;
    /* A line that begins with a space goes on with the one before. */
    for (char *at = lines; (at = strstr(at, BREAK)); at += strlen(BREAK)) {
        if (at[2] == ' ' || at[2] == '\t') at[0] = at[1] = ' ';
    }
    while (lines) {
        if (!read_header(parser, strsep(&lines, BREAK))) return false;
    }
    if (!parser->charset.size)
        buffer_append_text(&parser->charset, buffer_text(&parser->form_charset));
    if (parser->file_name.size || strcmp(buffer_text(&parser->name), "file") == 0 ||
        mime_is(buffer_text(&parser->charset), "utf-8"))
        buffer_truncate(&parser->charset, 0);
    return check_memory(parser) &&
           (parser->name.size ||
            REFUSE_FORM(parser, "a part of the form has no name, such as name=\"file\""));
}

static bool take_headers(Multipart *parser, bool *needs_more)
{
    Buffer *held = &parser->held;
    char *end = memmem(held->data, held->size, BREAK BREAK, strlen(BREAK BREAK));
    if ((end ? (size_t)(end - held->data) : held->size) > MOST_HEADER_BYTES) {
        return REFUSE_FORM(parser, "a part's headers are longer than the limit of %d bytes",
                           MOST_HEADER_BYTES);
    }
    *needs_more = !end;
    if (!end) return true;
    *end = '\0';
    if (!begin_part(parser, held->data)) return false;
    buffer_consume(held, (size_t)(end - held->data) + strlen(BREAK));
    parser->lead = strlen(BREAK);
    parser->place = IN_BODY;
    return true;
}

/* ---- Content ---- */

static bool pass_on(Multipart *parser, const Buffer *content)
{
    PartPiece piece = {parser->name.data, parser->file_name.size ? parser->file_name.data : NULL,
                       !parser->has_begun, buffer_text(content), content->size};
    parser->has_begun = true;
    if (strcmp(piece.name, CHARSET_FIELD) != 0) return parser->sink(parser->user, &piece);
    if (piece.is_first) buffer_truncate(&parser->form_charset, 0);
    if (parser->form_charset.size + piece.size > MOST_CHARSET)
        return REFUSE_FORM(parser, CHARSET_FIELD ": not the name of a charset");
    buffer_append(&parser->form_charset, piece.bytes, piece.size);
    return true;
}

static bool refuse_encoding(Multipart *parser)
{
    return REFUSE_FORM(parser, "%.100s: not in its Content-Transfer-Encoding", parser->name.data);
}

/* Text in another charset is held until it is whole. */
static bool take_content(Multipart *parser, const char *bytes, size_t size)
{
    Buffer *decoded = &parser->decoded;
    if (!transfer_decode(&parser->decoder, bytes, size, decoded)) return refuse_encoding(parser);
    if (!check_memory(parser)) return false;
    if (parser->charset.size) {
        return decoded->size <= (size_t)MOST_CONVERTED_MIB << 20 ||
               REFUSE_FORM(parser, "%.100s: longer than the limit of %d MiB", parser->name.data,
                           MOST_CONVERTED_MIB);
    }
    bool ok = !decoded->size || pass_on(parser, decoded);
    buffer_truncate(decoded, 0);
    return ok;
}

/* Clients that label all text as Latin-1 often send UTF-8, which no other text looks like. */
static bool end_part(Multipart *parser)
{
    const Buffer *text = &parser->decoded;
    if (parser->decoder.held_count) return refuse_encoding(parser);
    if (!text->size) return parser->has_begun || pass_on(parser, text);
    if (strlen(text->data) == text->size && utf8_valid(text->data, text->size))
        return pass_on(parser, text);
    Buffer converted = {0};
    bool ok = charset_convert(parser->charset.data, text, &converted)
                  ? pass_on(parser, &converted)
                  : REFUSE_FORM(parser, "%.100s: cannot be read as %.100s; send it as UTF-8",
                                parser->name.data, parser->charset.data);
    buffer_free(&converted);
    return ok;
}

/* ---- Delimiters ---- */

typedef enum { DELIMITS_NOTHING, DELIMITS_PART, DELIMITS_FORM, DELIMITS_PERHAPS } Delimiting;

/* By what follows the boundary, up to the NUL at `end`. */
static Delimiting judge_delimiter(const char *after, const char *end)
{
    if (strncmp(after, "--", 2) == 0) return DELIMITS_FORM;
    size_t padding = strspn(after, " \t");
    if (padding > MOST_PADDING) return DELIMITS_NOTHING;
    if (end - (after + padding) < 2) return DELIMITS_PERHAPS;
    return strncmp(after + padding, BREAK, 2) == 0 ? DELIMITS_PART : DELIMITS_NOTHING;
}

/* Returns how many of the held bytes come before any delimiter. */
static size_t find_delimiter(const Multipart *parser, Delimiting *kind)
{
    const Buffer *held = &parser->held, *delimiter = &parser->delimiter;
    const char *end = held->data + held->size;
    for (const char *at = held->data;
         (at = memmem(at, (size_t)(end - at), delimiter->data, delimiter->size)); at++) {
        *kind = judge_delimiter(at + delimiter->size, end);
        if (*kind != DELIMITS_NOTHING) return (size_t)(at - held->data);
    }
    *kind = DELIMITS_PERHAPS;
    return held->size - MIN(held->size, delimiter->size);
}

static bool take_body(Multipart *parser, bool *needs_more)
{
    Buffer *held = &parser->held;
    Delimiting kind = DELIMITS_PERHAPS;
    size_t size = find_delimiter(parser, &kind), lead = MIN(parser->lead, size);
    bool in_part = parser->place == IN_BODY;
    if (in_part && !take_content(parser, held->data + lead, size - lead)) return false;
    parser->lead -= lead;
    *needs_more = kind == DELIMITS_PERHAPS;
    if (*needs_more) {
        buffer_consume(held, size);
        return true;
    }
    size += parser->delimiter.size;
    buffer_consume(held, size + strspn(held->data + size, " \t"));
    parser->place = kind == DELIMITS_FORM ? IN_EPILOGUE : IN_HEADERS;
    return !in_part || end_part(parser);
}

bool multipart_read(Multipart *parser, const char *bytes, size_t size)
{
    if (parser->place != IN_EPILOGUE) buffer_append(&parser->held, bytes, size);
    bool ok = check_memory(parser), needs_more = false;
    while (ok && !needs_more && parser->place != IN_EPILOGUE)
        ok = (parser->place == IN_HEADERS ? take_headers : take_body)(parser, &needs_more);
    return ok;
}

bool multipart_end(Multipart *parser)
{
    bool is_empty = parser->place == IN_PREAMBLE && parser->held.size == strlen(BREAK);
    return parser->place == IN_EPILOGUE || is_empty ||
           REFUSE_FORM(parser, "the multipart form is damaged or cut short");
}

void multipart_free(Multipart *parser)
{
    Buffer *buffers[] = {&parser->delimiter, &parser->held,    &parser->form_charset, &parser->name,
                         &parser->file_name, &parser->charset, &parser->decoded};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) buffer_free(buffers[i]);
}
