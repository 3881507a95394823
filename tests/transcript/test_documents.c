#include "store/zip_archive.h"
#include "tests/support/testing.h"
#include "transcript/documents/document.h"

/* "speaker>text|" for each cue, with ~ before an aside. It lasts until the next. */
static const char *read_file(const char *path)
{
    static Buffer result;
    Error error;
    Documents documents = {0};
    char *text = document_load(path, CUES_MAX_FILE_BYTES, &error);
    assert_ok(text && documents_parse(text, path, document_kind(text, path), (ScriptRules){0},
                                      &documents, &error),
              error);
    buffer_truncate(&result, 0);
    for (size_t i = 0; i < documents.count; i++) {
        const Cues *cues = &documents.items[i].texts;
        for (const Cue *cue = cues->items; cue < cues->items + cues->count; cue++) {
            buffer_printf(&result, "%s%s>%s|", cue->is_aside ? "~" : "",
                          cue->speaker ? cue->speaker : "", cue->text);
        }
    }
    documents_free(&documents);
    free(text);
    return buffer_text(&result);
}

static const char *read_as(const char *name, const char *text)
{
    return read_file(scratch_text(name, text));
}

TEST(names_are_found_in_each_style)
{
    static const char *const forms[] = {
        "%s: %s\n",          "%s (softly): %s\r\n\r\n",
        "**%s:** %s\n",      "[00:01:02] %s: %s\n",
        "%s (01:02):\n%s\n", "%s  1:02\n%s\n\n",
        "%s [1:02] %s\n",    "%s\t%s\n",
        "[%s] %s\n",         "[%s]: %s\n",
        "%s. %s\n\n",        "  %s (V.O.)\n %s\n\n",
        "%s：%s\n",          "1:02\n- %s: %s\n",
    };
    static const char *const turns[][2] = {
        {"DR. LEE", "Come in."}, {"SAM", "Note: at 10:30."}, {"DR. LEE", "Yes."}, {"SAM", "OK."}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        Buffer text = {0};
        for (size_t k = 0; k < COUNT_OF(turns); k++)
            buffer_printf(&text, forms[i], turns[k][0], turns[k][1]);
        const char *read = read_as("script.txt", text.data);
        if (strcmp(read, "DR. LEE>Come in.|SAM>Note: at 10:30.|DR. LEE>Yes.|SAM>OK.|") != 0)
            fail_msg("%s gives %s", forms[i], read);
        buffer_free(&text);
    }
    assert_string_equal(read_as("script.txt", "张三：你好。\n李四：好。\n张三：再见。\n"),
                        "张三>你好。|~李四>好。|张三>再见。|");
}

TEST(speech_is_not_taken_for_names_or_times)
{
    assert_string_equal(read_as("script.txt", "Remember: be early.\n10:30 is late.\nHe said: go.\n"
                                              "He said: stay.\n"),
                        ">Remember: be early.|>10:30 is late.|>He said: go.|>He said: stay.|");
    assert_string_equal(read_as("script.txt", "YES\nNO\nYES\nNO\nSTOP\n"),
                        ">YES|>NO|>YES|>NO|>STOP|");
    assert_string_equal(read_as("script.txt", "[music] la\n[noise] la\n[music] la\n[noise] la\n"),
                        ">[music] la|>[noise] la|>[music] la|>[noise] la|");
}

TEST(a_screenplay_has_its_action_set_aside)
{
    assert_string_equal(
        read_as("script.txt", "INT. HALL - DAY\n\nANN\n(softly)\nCome in, and\nsit.\n\nHe sits.\n\n"
                              "BOB\nNO\n\nANN\nWhy?\n\nBOB (CONT'D)\nBecause.\n"),
        "~>INT. HALL - DAY|ANN>(softly)|ANN>Come in, and|ANN>sit.|~ANN>He sits.|BOB>NO|ANN>Why?|"
        "BOB>Because.|");
}

TEST(markdown_and_word_lose_their_marks)
{
    assert_string_equal(
        read_as("a.md", "# A title\n\n---\n> *So* 2 * 3, a_b, \\<c\\> &amp; [d](e).\n"),
        "~>A title|>So 2 * 3, a_b, <c> & d.|");
    ZipText body = {"word/document.xml",
                    "<w:body><w:p><w:pPr><w:pStyle w:val='Heading1'/><w:tabs><w:tab/></w:tabs>"
                    "</w:pPr><w:r><w:t>Day one.</w:t></w:r></w:p>"
                    "<w:p><w:r><w:t>Fish &amp; ch</w:t></w:r><w:del><w:r><w:delText>x</w:delText>"
                    "</w:r></w:del><w:ins><w:r><w:t>ips.</w:t></w:r></w:ins></w:p></w:body>"};
    Buffer archive = {0};
    zip_append_archive(&archive, &body, 1);
    assert_string_equal(read_file(scratch_file("a.docx", archive.data, archive.size)),
                        "~>Day one.|>Fish & chips.|");
    buffer_free(&archive);
}

TEST(timed_formats_are_told_by_their_content)
{
    assert_string_equal(
        read_as("x", ";; note\na 1 bob 2.0 3.5 <o,f0> then me\na 1 ann 0.5 2.0 me\n"),
        "ann>me|bob>then me|");
    assert_string_equal(read_as("x", "start\tend\tspeaker\ttext\n0\t900\t'=a\t'-1\n"), "=a>-1|");
    assert_string_equal(read_as("x",
                                "[Script Info]\nComment: 0,0:00:00.00,0:00:01.00,D,,0,0,0,,no\n"
                                "Dialogue: 0,0:00:01.00,0:00:02.00,D,Ann / Bob,0,0,0,,"
                                "- {\\k9}Yes, <3?\\N- No.\n"),
                        "Ann>Yes, <3?|Bob>No.|");
    assert_string_equal(read_as("x", "room 1 2 3 4\n"), ">room 1 2 3 4|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_are_found_in_each_style),
        cmocka_unit_test(speech_is_not_taken_for_names_or_times),
        cmocka_unit_test(a_screenplay_has_its_action_set_aside),
        cmocka_unit_test(markdown_and_word_lose_their_marks),
        cmocka_unit_test(timed_formats_are_told_by_their_content),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
