#include "tests/support/testing.h"

#include "base/json.h"
#include "base/text/text_file.h"

#define TEXT "{\"déjà\": \"語 😀\"}\r\n"

static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};

static const char *save_marked(const char *text, const char *encoding)
{
    scratch_text("plain", text);
    Run run = run_shell("printf '\ufeff' | cat - plain | iconv -f UTF-8 -t %s >marked", encoding);
    assert_int_equal(run.status, 0);
    return scratch_path("marked");
}

TEST(a_mark_names_the_encoding)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        Error error;
        Buffer text = {0};
        assert_ok(text_file_read(save_marked("", encodings[i]), 100, &text, &error), error);
        assert_string_equal(text.data, "");
        const char *path = save_marked(TEXT, encodings[i]);
        assert_ok(text_file_read(path, 100, &text, &error), error);
        assert_string_equal(text.data, TEXT);
        buffer_free(&text);
        json_t *object = json_read_object(path, &error);
        assert_string_equal(json_string_value(json_object_get(object, "déjà")), "語 😀");
        json_decref(object);
    }
}

TEST(characters_may_be_split_between_blocks)
{
    for (size_t i = 0; i < COUNT_OF(encodings); i++) {
        FILE *stream = fopen(save_marked(TEXT, encodings[i]), "rb");
        assert_non_null(stream);
        Error error;
        Buffer text = {0};
        TextDecoder decoder = {0};
        for (size_t size = 1; size;) {
            char byte = 0;
            size = fread(&byte, 1, 1, stream);
            assert_ok(text_decode(&decoder, &byte, size, &text, &error), error);
        }
        assert_string_equal(text.data, TEXT);
        text_decoder_free(&decoder);
        buffer_free(&text);
        fclose(stream);
    }
}

static void refuses(const char *path, const char *message)
{
    Error error;
    Buffer text = {0};
    assert_false(text_file_read(path, 100, &text, &error));
    assert_contains(error.message, message);
    buffer_free(&text);
}

TEST(anything_else_is_refused_at_its_line)
{
    refuses(scratch_text("t", "a\r\nb\rcaf\xe9 noir\n"), "t:3: not UTF-8 text; save the file as");
    refuses(scratch_text("t", "caf\xc3"), "t:1: not UTF-8");
    refuses(scratch_text("t", "\xf4\x90\x80\x80"), "t:1: not UTF-8");
    refuses(scratch_file("t", "i\0d\0", 4), "t:1: not UTF-8");
    refuses(save_marked("id", "UTF-32LE"), "marked:1: not UTF-8");
    refuses(scratch_file("t", "\xff\xfe\n\0x", 5), "t:2: damaged UTF-16");
    refuses(scratch_file("t", "\xff\xfe\0\xd8x\0y\0", 8), "t:1: damaged UTF-16");
    refuses("/dev/zero", "larger than the limit of 100 bytes");
    refuses(scratch_path(""), "cannot read");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mark_names_the_encoding),
        cmocka_unit_test(characters_may_be_split_between_blocks),
        cmocka_unit_test(anything_else_is_refused_at_its_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
