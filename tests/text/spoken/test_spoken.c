#include "tests/support/testing.h"

#include "text/spoken/english/english.h"
#include "text/spoken/lexicon.h"
#include "text/spoken/sentences.h"
#include "text/spoken/spoken_form.h"

static void assert_said(const char *language, const char *const pairs[][2], size_t count)
{
    NumberSpeller speller = {0};
    snprintf(speller.language, sizeof speller.language, "%s", language);
    for (size_t i = 0; i < count; i++) {
        Error error;
        char *form = spoken_form(&speller, pairs[i][0], &error);
        assert_ok(form, error);
        assert_string_equal(form, pairs[i][1]);
        free(form);
    }
    numbers_free(&speller);
}

TEST(english_numbers_are_read_as_people_read_them)
{
    static const char *const pairs[][2] = {
        {"21 cats", "twenty one cats."},
        {"1,204,000 or 3.50", "one million two hundred four thousand or three point five zero."},
        {"In 1984, 2005 and the 1960s",
         "in nineteen eighty four, two thousand five and the nineteen sixties."},
        {"1500 km, 1 kg, -5°C",
         "one thousand five hundred kilometers, one kilogram, minus five degrees celsius."},
        {"the 22nd, March 3", "the twenty second, march third."},
        {"$1.05, £20 and $2.5 million",
         "one dollar five cents, twenty pounds and two point five million dollars."},
        {"9:05 or 3:00 or 4:30pm", "nine oh five or three o'clock or four thirty pee em."},
        {"007 and 5551234567",
         "zero zero seven and five five five one two three four five six seven."},
        {"1½ cups, 50% & .5", "one and a half cups, fifty percent and point five."},
        {"1,2,3", "one, two, three."},
    };
    assert_said("en", pairs, COUNT_OF(pairs));
}

TEST(english_abbreviations_are_expanded_only_where_they_are_ones)
{
    static const char *const pairs[][2] = {
        {"Dr. Lee of Elm Dr. saw St. Paul's, etc.",
         "doctor lee of elm drive saw saint paul's, et cetera."},
        {"No. 5? No.", "number five? no."},
        {"Mrs Co likes a fig.", "missus co likes a fig."},
        {"The BBC and the U.S. say NO, e.g. to J. Bell",
         "the bee bee see and the you ess say no, for example to jay bell."},
        {"SO AM I. A CAT", "so am i. a cat."},
    };
    assert_said("en", pairs, COUNT_OF(pairs));
}

TEST(english_dates_times_and_ranges_are_no_bare_numbers)
{
    static const char *const pairs[][2] = {
        {"2024-03-15, 3 March, the 4th Jan. 1066",
         "march fifteenth, twenty twenty four, the third of march, the fourth of january one "
         "thousand sixty six."},
        {"Sat, Dec 25 in 1066", "saturday, december twenty fifth in ten sixty six."},
        {"14:00, 7.30pm, 1:02:03",
         "fourteen hundred, seven thirty pee em, one oh two and three seconds."},
        {"1914-1918, 9am-5pm, 500-1000", "nineteen fourteen to nineteen eighteen, nine ay em to "
                                         "five pee em, five hundred to one thousand."},
        {"50-50, 1-2-3, COVID-19, FBI-led",
         "fifty fifty, one two three, covid nineteen, ef bee eye led."},
        {"555-1234 or 415-555-0100", "five five five, one two three four or four one five, five "
                                     "five five, zero one zero zero."},
        {"3.11.2 of the '90s", "three point eleven point two of the nineties."},
    };
    assert_said("en", pairs, COUNT_OF(pairs));
}

TEST(english_sums_and_measures_keep_their_value)
{
    static const char *const pairs[][2] = {
        {"$5m, £3bn, -$20, $.99",
         "five million dollars, three billion pounds, minus twenty dollars, ninety nine cents."},
        {"$5-10 million or a $5 bill", "five to ten million dollars or a five dollar bill."},
        {"3/4, 2 1/2 lb, on 3/4, 24/7",
         "three quarters, two and a half pounds, on three/ four, twenty four/ seven."},
        {"5 m² at 3 GHz, a 10-km run",
         "five square meters at three gigahertz, a ten kilometer run."},
        {"5'10\" and 1 000 000", "five foot ten and one million."},
        {"x < 5, 2^3, ~4", "x less than five, two to the power of three, about four."},
    };
    assert_said("en", pairs, COUNT_OF(pairs));
}

TEST(english_capitals_are_numerals_initials_or_words)
{
    static const char *const pairs[][2] = {
        {"Henry VIII's Act I of World War II", "henry the eighth's act one of world war two."},
        {"I told Henry I like the part I read, an IV and XL",
         "i told henry i like the part i read, an eye vee and ex el."},
        {"The FBI's DVDs are BAD, plan A", "the ef bee eye's dee vee dee's are bad, plan ay."},
        {"The Dr. met Sen. Lee, Ph.D.", "the doctor met senator lee, pee aitch dee."},
        {"See https://example.org/a_2, or jo@mail.co.uk.",
         "see example dot org slash a underscore two, or jo at mail dot co dot you kay."},
        {"Foo™ is great👍", "foo is great 👍."},
    };
    assert_said("en", pairs, COUNT_OF(pairs));
}

TEST(other_languages_have_their_own_numbers_and_keep_their_letters)
{
    assert_said(
        "de",
        (const char *const[][2]){{"1.021,5 Äpfel", "eintausendeinundzwanzig komma fünf äpfel."}},
        1);
    assert_said("ru", (const char *const[][2]){{"М+ама, 12 000!", "м+ама, двенадцать тысяч!"}}, 1);
    assert_said("haw", (const char *const[][2]){{"Dr. 12", "dr. 12."}}, 1);
    assert_said("",
                (const char *const[][2]){
                    {"  ‘It’s  well-\u00adknown…’ e\u0301", "‘it's well known.\" é."}, {" \n", ""}},
                2);
}

TEST(english_is_told_from_its_neighbours)
{
    assert_true(english_is_likely("He said that the rain had stopped, and we went on."));
    assert_false(english_is_likely("Hij zei dat de regen was opgehouden, en we gingen verder."));
}

/* With a bar after each sentence. The text arrives `step` bytes at a time. */
static void assert_cut(const char *marked, size_t step)
{
    Buffer held = {0}, cut = {0};
    for (const char *at = marked; *at || held.size;) {
        for (size_t i = 0; *at && (i < step || (*at & 0xc0) == 0x80); i++, at++) {
            if (*at != '|') buffer_append(&held, at, 1);
        }
        for (size_t size = 0; (size = sentence_size(buffer_text(&held), !*at, true));) {
            buffer_printf(&cut, "%.*s|", (int)size, held.data);
            buffer_consume(&held, size);
        }
    }
    assert_string_equal(cut.data, marked);
    buffer_free(&held);
    buffer_free(&cut);
}

TEST(sentences_are_the_same_however_the_text_arrives)
{
    static const char *const texts[] = {
        "Mr. J. Bell paid 3.50.| \"Why?\" he asked.| See No. 5!|",
        "A title\r\n|\r\nA line that\nis wrapped.|\nnext|",
        "He got an A.| She lives on Main St.| It is near the U.S. Army's A. A. Milne Hall.|",
        "Mr. He sat.| 5 came on Wed. Jan. 5.|",
        "Buy\n|- eggs\n|2.| Leave\n-5 or\n1984.| End|",
        "你好。|再见|",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_cut(texts[i], 1);
        assert_cut(texts[i], 1000);
    }
    assert_int_equal(sentence_size("Now.\n", false, true), 4);
}

TEST(an_endless_sentence_is_cut_at_a_space_or_a_character)
{
    Buffer words = {0}, letters = {0};
    for (int i = 0; i < 1000; i++) {
        buffer_append_text(&words, "abcdef ");
        buffer_append_text(&letters, "語");
    }
    assert_int_equal(sentence_size(words.data, false, true), 994);
    assert_int_equal(sentence_size(letters.data, false, true), 999);
    buffer_free(&words);
    buffer_free(&letters);
}

TEST(a_lexicon_keeps_first_pronunciations_and_names_a_bad_line)
{
    Error error;
    Lexicon lexicon = {0};
    const char *path =
        scratch_text("words.dict", "\ufeff;;; notes\r\nREAD  R IY D\r\nread(2) R EH D\r\n"
                                   "\r\nL’Été\tl e  t e # French\r\n");
    assert_ok(lexicon_read(&lexicon, path, &error), error);
    Buffer written = {0};
    lexicon_write(&lexicon, &written);
    assert_string_equal(written.data, "read\tR IY D\nl'été\tl e t e\n");
    assert_string_equal(lexicon_find(&lexicon, "reader", 4), "R IY D");
    assert_null(lexicon_find(&lexicon, "reader", 6));
    buffer_free(&written);
    lexicon_free(&lexicon);

    lexicon = (Lexicon){0};
    path = scratch_text("likely.dict", "a\t0.99\t1\t1.0\tə\nb 1.0 B IY\neux 2 .\n");
    assert_ok(lexicon_read(&lexicon, path, &error), error);
    assert_string_equal(lexicon_find(&lexicon, "a", 1), "ə");
    assert_string_equal(lexicon_find(&lexicon, "b", 1), "B IY");
    assert_string_equal(lexicon_find(&lexicon, "eux", 3), "2 .");
    lexicon_free(&lexicon);

    lexicon = (Lexicon){0};
    assert_false(lexicon_read(&lexicon, scratch_text("bad.dict", "a AH\nb,B\n"), &error));
    assert_contains(error.message, "bad.dict:2: b,B has no phonemes");
    lexicon_free(&lexicon);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(english_numbers_are_read_as_people_read_them),
        cmocka_unit_test(english_abbreviations_are_expanded_only_where_they_are_ones),
        cmocka_unit_test(english_dates_times_and_ranges_are_no_bare_numbers),
        cmocka_unit_test(english_sums_and_measures_keep_their_value),
        cmocka_unit_test(english_capitals_are_numerals_initials_or_words),
        cmocka_unit_test(other_languages_have_their_own_numbers_and_keep_their_letters),
        cmocka_unit_test(english_is_told_from_its_neighbours),
        cmocka_unit_test(sentences_are_the_same_however_the_text_arrives),
        cmocka_unit_test(an_endless_sentence_is_cut_at_a_space_or_a_character),
        cmocka_unit_test(a_lexicon_keeps_first_pronunciations_and_names_a_bad_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
