/* Forms as RFC 7578 and RFC 2046 allow them, each cut into pieces of every size. */
#include "tests/support/testing.h"

#include <sys/param.h>

#include "server/upload/multipart.h"

#define TYPE "multipart/form-data; boundary=edge"
#define HEAD(name) "--edge\r\nContent-Disposition: form-data; name=\"" name "\"\r\n"
#define END "\r\n--edge--"

static bool describe(void *user, const PartPiece *piece)
{
    if (piece->is_first)
        buffer_printf(user, "[%s|%s]", piece->name, piece->file_name ? piece->file_name : "");
    buffer_append(user, piece->bytes, piece->size);
    return true;
}

/* `expected` is what `describe` gives, or a part of the refusal. */
static void check(const char *type, const char *body, bool is_good, const char *expected)
{
    size_t size = strlen(body);
    for (size_t step = 1; step <= size; step += step < 300 ? 1 : step) {
        Fault fault = {0};
        Buffer parts = {0};
        Multipart parser = {describe, &parts, .fault = &fault};
        bool ok = multipart_begin(&parser, type);
        for (size_t at = 0; ok && at < size; at += step)
            ok = multipart_read(&parser, body + at, MIN(step, size - at));
        ok = ok && multipart_end(&parser);
        if (ok != is_good) fail_msg("%s: %s", body, ok ? "accepted" : fault.error.message);
        if (ok) assert_string_equal(buffer_text(&parts), expected);
        if (!ok) assert_contains(fault.error.message, expected);
        multipart_free(&parser);
        buffer_free(&parts);
    }
}

TEST(the_boundary_is_found_among_any_parameters)
{
    static const char *const types[] = {
        "multipart/form-data;boundary=edge",
        "Multipart/Form-Data; BOUNDARY=\"edge\"",
        "multipart/form-data; boundary=edge; charset=UTF-8",
        "multipart/form-data; note=\"a; boundary=no\"; myboundary=no; boundary = edge (a comment)",
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        check(types[i], HEAD("a") "\r\n1" END, true, "[a|]1");
    check("multipart/form-data; boundary=x",
          "--x\r\nContent-Disposition: form-data; name=a\r\n\r\nx\r\n--x--", true, "[a|]x");
    check("multipart/form-data; boundary=\"a: b=(c)\"",
          "--a: b=(c)\r\nContent-Disposition: form-data; name=a\r\n\r\n1\r\n--a: b=(c)--", true,
          "[a|]1");
    check("multipart/form-data", "x", false, "with a boundary");
    check("multipart/form-database; boundary=edge", "x", false, "must be multipart/form-data");
}

TEST(names_are_read_however_they_are_written)
{
    static const char *const cases[][2] = {
        {"Content-Disposition: form-data; name=file; filename=a.wav", "[file|a.wav]"},
        {"content-disposition:form-data;NAME=\"file\";filename=\"a; b.wav\"", "[file|a; b.wav]"},
        {"Content-Disposition: form-data; filename=\"name=x\"; name=file", "[file|name=x]"},
        {"Content-Type: audio/wav\r\nContent-Disposition: form-data;\r\n\tname=file", "[file|]"},
        {"Content-Disposition: form-data; name=file; filename=\"C:\\a \\\"b\\\"\"",
         "[file|C:\\a \"b\"]"},
        {"Content-Disposition: form-data; name=file; filename=z; filename*=utf-8''Zo%C3%AB",
         "[file|Zoë]"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char body[200];
        snprintf(body, sizeof body, "--edge\r\n%s\r\n\r\n" END, cases[i][0]);
        check(TYPE, body, true, cases[i][1]);
    }
}

TEST(only_a_whole_delimiter_ends_a_part)
{
    check(TYPE, "preamble\r\n" HEAD("a") "\r\n1" END " \r\nepilogue\r\n--edge\r\n", true, "[a|]1");
    check(TYPE, "--edge \t\r\nContent-Disposition: form-data; name=a\r\n\r\n1" END, true, "[a|]1");
    check(TYPE, HEAD("a") "\r\n\r\n--edges --edge\r\n--edge -\r\n\r" END, true,
          "[a|]\r\n--edges --edge\r\n--edge -\r\n\r");
    /* A part may lack even the empty line. */
    check(TYPE, HEAD("a") "\r\n" HEAD("b") "\r\n\r\n" HEAD("c") "\r\n3" END, true, "[a|][b|][c|]3");
    check(TYPE, HEAD("a") "\r\n1\r\n--edge", false, "cut short");
    check(TYPE, "--edge\r\n\r\n1" END, false, "has no name");
}

#define ENCODED(how) HEAD("a") "Content-Transfer-Encoding: " how "\r\n\r\n"
#define IN_CHARSET(name) HEAD("a") "Content-Type: text/plain; charset=" name "\r\n\r\n"

TEST(encodings_and_charsets_are_undone)
{
    check(TYPE, ENCODED("BASE64") "S3Jh\r\na8Ozdw==" END, true, "[a|]Kraków");
    check(TYPE, ENCODED("quoted-printable") "Kra= \r\nk=C3=B3w" END, true, "[a|]Kraków");
    check(TYPE, ENCODED("8bit") "a=b" END, true, "[a|]a=b");
    check(TYPE, IN_CHARSET("ISO-8859-1") "Zo\xeb" END, true, "[a|]Zoë");
    check(TYPE, IN_CHARSET("ISO-8859-1") "Zoë" END, true, "[a|]Zoë");
    check(TYPE, HEAD("_charset_") "\r\nwindows-1250\r\n" HEAD("a") "\r\n\xb3" END, true, "[a|]ł");
    check(TYPE, ENCODED("base64") "S3J" END, false, "not in its Content-Transfer-Encoding");
    check(TYPE, ENCODED("base64") "S-J!" END, false, "not in its Content-Transfer-Encoding");
    check(TYPE, ENCODED("quoted-printable") "=zz" END, false, "not in its");
    check(TYPE, ENCODED("gzip") "1" END, false, "gzip is unknown");
    check(TYPE, IN_CHARSET("klingon") "\xb3" END, false, "cannot be read as klingon");
}

TEST(endless_headers_are_refused)
{
    static char body[40000] = "--edge\r\nX: ";
    memset(body + strlen(body), 'a', sizeof body - strlen(body) - 1);
    check(TYPE, body, false, "longer than the limit");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_boundary_is_found_among_any_parameters),
        cmocka_unit_test(names_are_read_however_they_are_written),
        cmocka_unit_test(only_a_whole_delimiter_ends_a_part),
        cmocka_unit_test(encodings_and_charsets_are_undone),
        cmocka_unit_test(endless_headers_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
