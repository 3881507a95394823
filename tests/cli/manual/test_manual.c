/* The man page as mandoc reads it, and the completions as the shells themselves use them. */
#include "tests/cli/command_test.h"

#include "cli/manual/generate.h"

#define AWKWARD "'it' \"is\" [a]: $(touch ran) `touch ran` \\fB ~^"
#define PLAIN_PAGE "mandoc -Tascii -Owidth=300 page | sed 's/.\\x08//g'"

static const Option odd_options[] = {
    {.info = {"odd", 'x', "up|down", "up", "." AWKWARD}},
    {.info = {"other", 0, NULL, NULL, AWKWARD}},
};

static const Command odd_command = {.name = "odd",
                                    .operands = "",
                                    .summary = AWKWARD,
                                    .details = ".so absent\n\nExample:\n  asr odd " AWKWARD,
                                    .options = {odd_options, COUNT_OF(odd_options), 0}};

typedef struct {
    const char *typed;
    const char *last_word; /* once Tab has been pressed */
} Case;

static const Case cases[] = {
    {"transc", "transcribe"},
    {"--vers", "--version"},
    {"transcribe --word-t", "--word-times"},
    {"transcribe --task transl", "translate"},
    {"transcribe --task=transl", "--task=translate"},
    {"transcribe -m tur", "turbo"},
    {"transcribe -m my-m", "my-model"},
    {"transcribe -f srt,textg", "srt,textgrid"},
    {"transcribe --force tal", "talk one.wav"},
    {"transcribe --phrases tal", "talk one.wav"},
    {"transcribe --beam tal", "tal"},
    {"score --normalize e", "english"},
    {"score --word-t", "--word-t"},
    {"train --out my-m", "my-model"},
    {"train --out tal", "tal"},
    {"pull tur", "turbo"},
    {NULL, NULL},
};

static const Case odd_cases[] = {
    {"od", "odd"}, {"odd --ot", "--other"}, {"odd -x do", "down"}, {"odd tal", "tal"}, {NULL, NULL},
};

static int make_files(void **state)
{
    (void)state;
    SUCCEED("mkdir my-model && touch 'talk one.wav'");
    return 0;
}

static void write_odd(Generator *generate, const char *name)
{
    FILE *out = fopen(scratch_path(name), "w");
    assert_non_null(out);
    generate(out, (const Command *const[]){&odd_command, NULL});
    assert_int_equal(fclose(out), 0);
}

/* Types each case and a Tab at a terminal, where asr is a function that notes its last word. */
static void type_cases(const char *shell, const char *setup, const Case *list)
{
    Buffer keys = {0}, expected = {0};
    buffer_printf(&keys, "%s\nasr() { for w; do :; done; echo \"${w%%/}\" >>got; }\n", setup);
    for (; list->typed; list++) {
        buffer_printf(&keys, "asr %s\t\n", list->typed);
        buffer_printf(&expected, "%s\n", list->last_word);
    }
    buffer_append_text(&keys, "exit\n");
    scratch_text("keys", buffer_text(&keys));
    SUCCEED("rm -f got && HOME=\"$PWD\" TERM=xterm timeout 120 script -qec '%s' /dev/null <keys",
            shell);
    assert_string_equal(scratch_content("got"), buffer_text(&expected));
    SUCCEED("test ! -e ran");
    buffer_free(&keys);
    buffer_free(&expected);
}

TEST(bash_completes)
{
    SUCCEED(ASR "--generate bash >real.bash");
    type_cases("bash --norc", ". ./real.bash", cases);
    write_odd(generate_bash, "odd.bash");
    type_cases("bash --norc", ". ./odd.bash", odd_cases);
}

TEST(zsh_completes_whether_autoloaded_or_sourced)
{
    SUCCEED("mkdir functions && " ASR "--generate zsh >functions/_asr");
    type_cases("zsh -f", "fpath=($PWD/functions $fpath); autoload compinit; compinit -u", cases);
    write_odd(generate_zsh, "odd.zsh");
    type_cases("zsh -f", "autoload compinit; compinit -uC; . ./odd.zsh", odd_cases);
}

static const char *ask_fish(const char *script, const char *typed, const char *filter)
{
    Run run = SUCCEED("HOME=\"$PWD\" fish --no-config -c 'function asr; end; source %s; "
                      "complete -C \"asr %s\"' | %s",
                      script, typed, filter);
    assert_string_equal(run.err, "");
    return run.out;
}

static void ask_fish_cases(const char *script, const Case *list)
{
    for (; list->typed; list++) {
        const char *offered = ask_fish(script, list->typed, "head -n1 | cut -f1 | tr -d '/\\n'");
        assert_string_equal(*offered ? offered : strrchr(list->typed, ' ') + 1, list->last_word);
    }
}

TEST(fish_completes)
{
    SUCCEED(ASR "--generate fish >real.fish");
    ask_fish_cases("real.fish", cases);
    write_odd(generate_fish, "odd.fish");
    ask_fish_cases("odd.fish", odd_cases);
    assert_string_equal(ask_fish("odd.fish", "odd --ot", "cut -f2"), AWKWARD "\n");
    SUCCEED("test ! -e ran");
}

TEST(the_man_page_is_well_formed_and_has_all_that_each_help_says)
{
    Run lint = SUCCEED(ASR "--generate man >page && mandoc -Tlint -Wwarning page | cut -d: -f5,6");
    assert_string_equal(lint.out, " WARNING: missing date, using \"\"\n");
    const char *page = SUCCEED(PLAIN_PAGE " | tr -s ' \\n' ' '").out;
    char *help = strdup(
        SUCCEED("for name in $(" ASR "--help | sed -n 's/^  \\([a-z-]*\\)  .*/\\1/p'); "
                "do " ASR "$name --help; done | grep -v -e '-h, --help' -e '^[A-Z][a-z ]*:$' | "
                "sed 's/^usage://' | tr -s ' '")
            .out);
    assert_contains(help, "asr pull");
    for (char *rest = help, *line; (line = strsep(&rest, "\n"));) assert_contains(page, line);
    free(help);
}

TEST(text_stays_text_in_the_man_page)
{
    write_odd(generate_man, "page");
    const char *page = SUCCEED(PLAIN_PAGE).out;
    assert_contains(page, "  " AWKWARD "\n");
    assert_contains(page, " ." AWKWARD " (default up)\n");
    assert_contains(page, " .so absent\n");
    assert_contains(page, "  asr odd " AWKWARD "\n");
}

TEST(an_unknown_kind_is_wrong_usage)
{
    assert_contains(with_status(2, run_shell(ASR "--generate")).err, "man, bash, zsh and fish");
    assert_string_equal(with_status(2, run_shell(ASR "--generate csh")).out, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bash_completes),
        cmocka_unit_test(zsh_completes_whether_autoloaded_or_sourced),
        cmocka_unit_test(fish_completes),
        cmocka_unit_test(the_man_page_is_well_formed_and_has_all_that_each_help_says),
        cmocka_unit_test(text_stays_text_in_the_man_page),
        cmocka_unit_test(an_unknown_kind_is_wrong_usage),
    };
    return cmocka_run_group_tests(tests, make_files, NULL);
}
