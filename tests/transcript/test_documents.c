/* Markdown and Word documents, and where segments end. */
#include "tests/support/testing.h"

#include <zip.h>

#include "transcript/formats/writer.h"
#include "transcript/subtitles/punctuation.h"

static const asr_word words[] = {{&words[1], " (Is", 0, 1, 0.1},
                                 {&words[2], " it", 1, 2, 0.9},
                                 {&words[3], " 会", 2, 3, 0.2},
                                 {NULL, "議?)", 3, 4, 0.3}};
static const asr_segment segments[] = {
    {.start = 0, .end = 4, .text = " (Is it 会議?)", .words = words, .speaker = "A*a"},
    {.start = 5, .end = 6, .text = " <b>&amp; [x](y) and", .speaker = "A*a"},
    {.start = 9, .end = 10, .text = " so\n# on.", .speaker = "A*a"},
    {.start = 12, .end = 13, .text = " Later.", .speaker = "A*a"},
    {.start = 3723, .end = 3724, .text = " שלום", .speaker = "Bo"},
};

static const char *render(const Format *format)
{
    TranscriptWriter writer = {
        .format = format, .audio = "in/my_talk.wav", .layout = DEFAULT_LAYOUT};
    writer.layout.doubtful = 0.5;
    for (size_t i = 0; i < COUNT_OF(segments); i++) writer_add(&writer, &segments[i], 0);
    writer_end(&writer,
               &(TranscriptSummary){.left_out = &(asr_range){20, 22.5}, .left_out_count = 1});
    const char *path = scratch_file(format->name, writer.out.data, writer.out.size);
    writer_free(&writer);
    return path;
}

TEST(markdown_has_paragraphs_by_speaker_and_pause)
{
    assert_string_equal(
        read_text(render(&format_md)),
        "# my\\_talk.wav\n\n"
        "[00:00:00] **A\\*a:** (*Is* it *会議*?) \\<b\\>\\&amp; \\[x\\](y) and so \\# on.\n\n"
        "[00:00:12] **A\\*a:** Later.\n\n"
        "[01:02:03] **Bo:** שלום\n\n"
        "> Not transcribed, although it may be speech: 00:00:20–00:00:23.\n\n");
}

TEST(a_monologue_has_a_time_every_so_often)
{
    TranscriptWriter writer = {.format = &format_md, .audio = "-", .layout = DEFAULT_LAYOUT};
    for (int i = 0; i < 3; i++)
        writer_add(&writer, &(asr_segment){.start = 25 * i, .end = 25 * i + 25, .text = " On."}, 0);
    writer_end(&writer, &(TranscriptSummary){0});
    assert_string_equal(writer.out.data, "[00:00:00] On. On.\n\n[00:00:50] On.\n\n");
    writer_free(&writer);
}

TEST(docx_is_an_archive_with_the_same_paragraphs)
{
    char document[4096] = "";
    zip_t *archive = zip_open(render(&format_docx), ZIP_RDONLY | ZIP_CHECKCONS, NULL);
    assert_non_null(archive);
    assert_int_equal(zip_name_locate(archive, "[Content_Types].xml", 0), 0);
    zip_file_t *file = zip_fopen(archive, "word/document.xml", 0);
    assert_true(zip_fread(file, document, sizeof document - 1) > 0);
    zip_fclose(file);
    zip_discard(archive);
    scratch_text("document", document);
    assert_string_equal(
        run_shell("sed 's/<[^>]*>//g' document | grep .").out,
        "my_talk.wav\n[00:00:00] A*a: (Is it 会議?) &#60;b&#62;&#38;amp; [x](y) and so # on.\n"
        "[00:00:12] A*a: Later.\n[01:02:03] Bo: שלום\n"
        "Not transcribed, although it may be speech: 00:00:20–00:00:23.\n");
    assert_contains(document, "\"Doubtful\"/></w:rPr><w:t xml:space=\"preserve\">会議<");
    assert_contains(document, "<w:bidi/>");
}

TEST(a_segment_ends_with_its_sentence)
{
    assert_true(ends_segment(" done.\"", " Then", 0, 1));
    assert_true(ends_segment("す。", "次", 0, 1));
    assert_true(ends_segment(" კარგი.", " ახლა", 0, 1));
    assert_false(ends_segment(" Mrs.", " Grey", 0.5, 1));
    assert_false(ends_segment(" А.", " Пушкин", 0.5, 1));
    assert_false(ends_segment(" p.m.", " on", 0.5, 1));
    assert_false(ends_segment(" um,", " the", 2, 1));
    assert_true(ends_segment(" um,", " the", 4, 1));
    assert_true(ends_segment(" and", " the", 0, 30));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(markdown_has_paragraphs_by_speaker_and_pause),
        cmocka_unit_test(a_monologue_has_a_time_every_so_often),
        cmocka_unit_test(docx_is_an_archive_with_the_same_paragraphs),
        cmocka_unit_test(a_segment_ends_with_its_sentence),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
