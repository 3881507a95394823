/* Office Open XML, for Word and LibreOffice. All formatting is in named styles, so that a reader
 * can change or hide every time, name or mark at once. */
#include <string.h>
#include <utf8proc.h>

#include "base/text/markup.h"
#include "base/text/utf8.h"
#include "store/zip_archive.h"
#include "transcript/formats/writer.h"

#define XML "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n"
#define SCHEMAS "http://schemas.openxmlformats.org/"
#define WORD_SPACE "xmlns:w=\"" SCHEMAS "wordprocessingml/2006/main\""
#define PART(name, type)                                                                           \
    "<Override PartName=\"/word/" name ".xml\" ContentType=\"application/"                         \
    "vnd.openxmlformats-officedocument.wordprocessingml." type "+xml\"/>"
#define LINK(type, target)                                                                         \
    "<Relationship Id=\"" type "\" Type=\"" SCHEMAS "officeDocument/2006/relationships/" type      \
    "\" Target=\"" target "\"/>"
#define LINKS(links)                                                                               \
    XML "<Relationships xmlns=\"" SCHEMAS "package/2006/relationships\">" links "</Relationships>"
#define STYLE(type, name, properties)                                                              \
    "<w:style w:type=\"" type "\" w:styleId=\"" name "\"><w:name w:val=\"" name                    \
    "\"/><w:qFormat/>" properties "</w:style>"

/* clang-format off */
static const char content_types[] =
    XML "<Types xmlns=\"" SCHEMAS "package/2006/content-types\">"
    "<Default Extension=\"rels\" "
    "ContentType=\"application/vnd.openxmlformats-package.relationships+xml\"/>"
    PART("document", "document.main") PART("styles", "styles") PART("settings", "settings")
    "</Types>";

static const char styles[] =
    XML "<w:styles " WORD_SPACE "><w:docDefaults><w:rPrDefault><w:rPr>"
    "<w:rFonts w:ascii=\"Calibri\" w:hAnsi=\"Calibri\"/><w:sz w:val=\"22\"/></w:rPr></w:rPrDefault>"
    "<w:pPrDefault><w:pPr><w:spacing w:after=\"160\" w:line=\"276\" w:lineRule=\"auto\"/></w:pPr>"
    "</w:pPrDefault></w:docDefaults>"
    "<w:style w:type=\"paragraph\" w:default=\"1\" w:styleId=\"Normal\"><w:name w:val=\"Normal\"/>"
    "<w:qFormat/></w:style>"
    STYLE("paragraph", "Title", "<w:rPr><w:b/><w:sz w:val=\"36\"/></w:rPr>")
    STYLE("paragraph", "Note", "<w:rPr><w:i/></w:rPr>")
    STYLE("character", "Time", "<w:rPr><w:color w:val=\"666666\"/><w:sz w:val=\"18\"/></w:rPr>")
    STYLE("character", "Speaker", "<w:rPr><w:b/><w:bCs/></w:rPr>")
    STYLE("character", "Doubtful",
          "<w:rPr><w:shd w:val=\"clear\" w:color=\"auto\" w:fill=\"FFF099\"/></w:rPr>")
    "</w:styles>";

/* Without this, Word opens it in its compatibility mode. */
static const char settings[] =
    XML "<w:settings " WORD_SPACE "><w:compat><w:compatSetting w:name=\"compatibilityMode\" "
    "w:uri=\"http://schemas.microsoft.com/office/word\" w:val=\"15\"/></w:compat></w:settings>";
/* clang-format on */

/* By its first letter that has a direction. */
static bool is_right_to_left(const char *text)
{
    for (const char *end = text + strlen(text); text < end;) {
        int32_t code = 0;
        text += utf8_next(text, (size_t)(end - text), &code);
        int direction = utf8proc_get_property(code)->bidi_class;
        if (direction == UTF8PROC_BIDI_CLASS_L) return false;
        if (direction == UTF8PROC_BIDI_CLASS_R || direction == UTF8PROC_BIDI_CLASS_AL) return true;
    }
    return false;
}

static void open_paragraph(Buffer *out, ParagraphStyle style, const char *first_text)
{
    static const char *const names[] = {
        [PARAGRAPH_TITLE] = "Title", [PARAGRAPH_SPEECH] = "Normal", [PARAGRAPH_NOTE] = "Note"};
    buffer_printf(out, "<w:p><w:pPr><w:pStyle w:val=\"%s\"/>%s</w:pPr>", names[style],
                  is_right_to_left(first_text) ? "<w:bidi/>" : "");
}

static void append_run(Buffer *out, RunStyle style, const char *text)
{
    static const char *const names[] = {
        [RUN_DOUBTFUL] = "Doubtful", [RUN_TIME] = "Time", [RUN_SPEAKER] = "Speaker"};
    buffer_append_text(out, "<w:r><w:rPr>");
    if (names[style]) buffer_printf(out, "<w:rStyle w:val=\"%s\"/>", names[style]);
    if (is_right_to_left(text)) buffer_append_text(out, "<w:rtl/>");
    buffer_append_text(out, "</w:rPr><w:t xml:space=\"preserve\">");
    markup_append_text(out, text, strlen(text));
    buffer_append_text(out, "</w:t></w:r>");
}

static const ParagraphMarkup office = {open_paragraph, append_run, "</w:p>\n"};

static Buffer *document_of(TranscriptWriter *writer)
{
    return &writer->channels->segments.text;
}

static void docx_begin(TranscriptWriter *writer)
{
    buffer_append_text(document_of(writer), XML "<w:document " WORD_SPACE "><w:body>\n");
    paragraphs_begin(writer, &office, document_of(writer));
}

static void docx_add(TranscriptWriter *writer, const asr_segment *segment)
{
    paragraphs_add(writer, &office, segment, document_of(writer));
}

static void docx_end(TranscriptWriter *writer, const TranscriptSummary *summary)
{
    Buffer *document = document_of(writer);
    paragraphs_end(writer, &office, summary, document);
    buffer_append_text(document, "<w:sectPr/></w:body></w:document>");
    const ZipText parts[] = {
        {"[Content_Types].xml", content_types},
        {"_rels/.rels", LINKS(LINK("officeDocument", "word/document.xml"))},
        {"word/document.xml", buffer_text(document)},
        {"word/_rels/document.xml.rels",
         LINKS(LINK("styles", "styles.xml") LINK("settings", "settings.xml"))},
        {"word/styles.xml", styles},
        {"word/settings.xml", settings},
    };
    zip_append_archive(&writer->out, parts, COUNT_OF(parts));
}

const Format format_docx = {{"docx", "docx", .stands_alone = true, .is_binary = true},
                            .has_paragraphs = true,
                            .begin = docx_begin,
                            .add = docx_add,
                            .end = docx_end};
