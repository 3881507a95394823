#include "tests/support/testing.h"

#include "text/phrase_file.h"

static void reads_as(const char *content, const char *expected)
{
    Error error;
    Buffer phrases = {0};
    assert_ok(phrases_read(scratch_text("list", content), &phrases, &error), error);
    for (size_t i = 0; i + 1 < phrases.size; i++) {
        if (!phrases.data[i]) phrases.data[i] = '/';
    }
    assert_string_equal(phrases.data, expected);
    buffer_free(&phrases);
}

TEST(the_layout_of_a_list_changes_nothing)
{
    static const char *const lists[] = {
        "Robin Hood\nFitzooth\nO'Neil\n",
        "Robin Hood, Fitzooth, O'Neil",
        "Robin Hood,\nFitzooth;\nO'Neil,,\n",
        "\"Robin Hood\",\"Fitzooth\",\"O'Neil\"\n",
        "\"Robin Hood, Fitzooth, O'Neil\"\n",
        "\"\"\"Robin Hood\"\"\"\n“Fitzooth”\n'O'Neil'\n",
        "['Robin Hood', 'Fitzooth', \"O'Neil\"]",
        "[\n  \"Robin Hood\",\n  \"Fitzooth\",\n  \"O'Neil\"\n]\n",
        "- Robin Hood\n* **Fitzooth**\n---\n•\tO'Neil\n",
        "1. Robin Hood\n2) Fitzooth\n3\tO'Neil\t2.5\n",
        "Robin Hood、Fitzooth，「O'Neil」",
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) reads_as(lists[i], "Robin Hood/Fitzooth/O'Neil");
}

TEST(a_name_keeps_its_own_punctuation)
{
    reads_as("Washington, D.C.\n", "Washington, D.C./Washington/D.C.");
    reads_as("\"Smith, John\",Wu\n", "Smith, John/Smith/John/Wu");
    reads_as("20,000 Leagues\n'tis\nC++\n-ism\n1984\n\"Jo \"\"Mo\"\" Li\"\n",
             "20,000 Leagues/'tis/C++/-ism/1984/Jo \"Mo\" Li");
}

TEST(a_list_with_no_phrases_is_refused)
{
    static const char *const lists[] = {"", " \r\n\n", "\"\",,\n- \n[]"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        Error error;
        Buffer phrases = {0};
        assert_false(phrases_read(scratch_text("list", lists[i]), &phrases, &error));
        assert_contains(error.message, "list: holds no phrases");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_layout_of_a_list_changes_nothing),
        cmocka_unit_test(a_name_keeps_its_own_punctuation),
        cmocka_unit_test(a_list_with_no_phrases_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
