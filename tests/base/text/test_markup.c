#include "base/text/markup.h"
#include "tests/support/testing.h"

TEST(text_stays_text)
{
    static const char text[] = "<a b='c'>&\"\xc5\x99\x01\xc5\xef\xbf\xbf";
    Buffer out = {0};
    markup_append_text(&out, text, sizeof text);
    assert_string_equal(buffer_text(&out),
                        "&#60;a b=&#39;c&#39;&#62;&#38;&#34;\u0159\uFFFD\uFFFD\uFFFD\uFFFD");
    buffer_free(&out);
}

TEST(data_urls_agree_with_the_base64_command)
{
    char bytes[] = "\xfb\xff\x00\x89PNG";
    for (size_t size = 0; size < sizeof bytes; size++) {
        Buffer out = {0};
        markup_append_png(&out, &(Buffer){.data = bytes, .size = size});
        scratch_file("bytes", bytes, size);
        assert_string_equal(buffer_text(&out),
                            run_shell("printf 'data:image/png;base64,'; base64 -w0 bytes").out);
        buffer_free(&out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_stays_text),
        cmocka_unit_test(data_urls_agree_with_the_base64_command),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
