/* The body of a Word document, as a line for each paragraph or row of a table. Comments and
 * footnotes lie in other parts, and deleted text in other elements. */
#include <expat.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "store/zip_archive.h"
#include "transcript/documents/parsers.h"

#define BODY_PART "word/document.xml"

/* Ten hours of speech with a run for each word take about a tenth of it. */
#define MAX_BODY_BYTES ((size_t)200 * 1000 * 1000)

typedef struct {
    Buffer text;
    int runs, texts, cells, hidden; /* how many such elements are open */
} DocxReader;

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static void track_depth(DocxReader *reader, const char *name, int change)
{
    if (strcmp(name, "r") == 0) reader->runs += change;
    if (strcmp(name, "t") == 0) reader->texts += change;
    if (strcmp(name, "tc") == 0) reader->cells += change;
    /* Each repeats what is elsewhere: a text box, a moved passage, a pronunciation. */
    if (strcmp(name, "Fallback") == 0 || strcmp(name, "moveFrom") == 0 || strcmp(name, "rt") == 0 ||
        strcmp(name, "pPrChange") == 0)
        reader->hidden += change;
}

static void add_text(DocxReader *reader, const char *text)
{
    if (!reader->hidden) buffer_append_text(&reader->text, text);
}

static bool is_heading_style(const char **attributes)
{
    static const char *const styles[] = {"Heading", "Title", "Subtitle", "Note"};
    for (size_t i = 0; attributes[0] && i < COUNT_OF(styles); i++) {
        if (strncasecmp(attributes[1], styles[i], strlen(styles[i])) == 0) return true;
    }
    return false;
}

static void open_element(void *user, const char *name, const char **attributes)
{
    DocxReader *reader = user;
    name = local_name(name);
    track_depth(reader, name, 1);
    if (strcmp(name, "pStyle") == 0 && !reader->cells && is_heading_style(attributes))
        add_text(reader, "# ");
    if (!reader->runs) return;
    if (strcmp(name, "tab") == 0) add_text(reader, "\t");
    if (strcmp(name, "noBreakHyphen") == 0) add_text(reader, "-");
    if (strcmp(name, "br") == 0 || strcmp(name, "cr") == 0)
        add_text(reader, reader->cells ? " " : "\n");
}

static void close_element(void *user, const char *name)
{
    DocxReader *reader = user;
    name = local_name(name);
    track_depth(reader, name, -1);
    if (strcmp(name, "p") == 0) add_text(reader, reader->cells ? " " : "\n");
    if (strcmp(name, "tc") == 0) add_text(reader, "\t");
    if (strcmp(name, "tr") == 0) add_text(reader, "\n");
}

static void take_characters(void *user, const char *text, int size)
{
    DocxReader *reader = user;
    if (reader->texts && !reader->hidden) buffer_append(&reader->text, text, (size_t)size);
}

static bool parse_body(const Buffer *body, DocxReader *reader, const char *path, Error *error)
{
    XML_Parser parser = XML_ParserCreate(NULL);
    if (!parser) return FAIL_MEMORY(error);
    XML_SetUserData(parser, reader);
    XML_SetElementHandler(parser, open_element, close_element);
    XML_SetCharacterDataHandler(parser, take_characters);
    bool ok = XML_Parse(parser, buffer_text(body), (int)body->size, true) == XML_STATUS_OK ||
              FAIL(error, ASR_ERROR_FORMAT, "%s: its text is damaged (%s)", path,
                   XML_ErrorString(XML_GetErrorCode(parser)));
    XML_ParserFree(parser);
    return ok;
}

char *docx_load(const char *path, Error *error)
{
    Buffer body = {0};
    DocxReader reader = {0};
    bool ok = zip_read_member(path, BODY_PART, MAX_BODY_BYTES, &body, error) &&
              parse_body(&body, &reader, path, error);
    if (!ok && error->status == ASR_ERROR_FORMAT) {
        Error cause = *error;
        error_set(error, cause.status, "%s; save it again in Word's .docx format, or as text",
                  cause.message);
    }
    char *text = ok ? buffer_take(&reader.text, error) : NULL;
    buffer_free(&body);
    buffer_free(&reader.text);
    return text;
}
