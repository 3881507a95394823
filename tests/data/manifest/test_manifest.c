#include "base/json.h"
#include "base/random.h"
#include "base/text/lines.h"
#include "tests/data/rows.h"

enum { BOTH = NEED_AUDIO | NEED_TEXT };

static void reads_as(const char *content, const char *expected)
{
    scratch_text("m", content);
    assert_manifest("m", NEED_AUDIO, expected);
}

static void refuses(const char *content, const char *message)
{
    scratch_text("m", content);
    assert_bad_manifest("m", BOTH, message);
}

TEST(reads_every_column)
{
    reads_as("translation\tlanguage\tspeaker\tend\tstart\tnotes\ttext\taudio\tid\n"
             "yes\tde\tann\t2.5\t1\tx\tja\ta.wav\tu1\n"
             "\t\t\t\t\t\t\t/b.wav\tu2\n",
             "u1|a.wav|ja start=1 end=2.5 speaker=ann language=de translation=yes\nu2|/b.wav|\n");
    reads_as("audio\na, b.wav\n", "a, b.wav|a, b.wav|~\n");
    reads_as("id\taudio\n", "");
}

TEST(the_way_a_file_was_saved_changes_nothing)
{
    static const char *const files[] = {
        "\ufeffid\ttext\taudio\r\nu1\tdéjà vu\ta.wav\r\nu2\t\tb.wav\r\n",
        "id\ttext\taudio\ru1\tdéjà vu\ta.wav\ru2\t\tb.wav\r",
        "id\ttext\taudio\r\r\nu1\tdéjà vu\ta.wav\r\r\nu2\t\tb.wav\r\r\n",
        "\nID\t Text\tAudio \n\n u1 \tdéjà vu\u00a0\ta.wav \n \n\t\t\nu2\t\tb.wav",
        "Field recordings, \"spring\n\nAudio\nid\ttext\taudio\nu1\tdéjà vu\ta.wav\nu2\t\tb.wav\n",
        "Audio, text\nid,text,audio\nu1,déjà vu,a.wav\nu2,,b.wav\n",
        "sep=;\nid;text;audio\nu1;déjà vu;a.wav\n;;\nu2;;b.wav\n",
        "id, text, audio,\nu1, \"déjà vu\" , a.wav,\nu2, , b.wav,\n",
        "id,text,audio\nu1,déjà vu,a.wav,\nu2,,b.wav,\n",
        ",Utt ID,Transcript,File Name\n0,u1,\"déjà\r\nvu\",a.wav\n1,u2,\"\",b.wav",
        "\"id\"\t\"text\"\t\"audio\"\n\"u1\"\t\"déjà\tvu\"\t\"a.wav\"\n\"u2\"\t\"\"\t\"b.wav\"\n",
        "id|text|audio\nu1|déjà vu|a.wav\nu2||b.wav\n",
        "#id\taudio\ttext\nu1\ta.wav\tdéjà vu\t\n# no speech\nu2\tb.wav\n",
        "id\taudio\ttext\nu1\ta.wav\tdéjà vu\n\ufeffid\taudio\ttext\nu2\tb.wav\t\n",
        "id\tpath\taudio\tsentence\ttext\nu1\tx\ta.wav\tx\tdéjà vu\nu2\tx\tb.wav\tx\t\n",
        ("\ufeff# a note\n {\"ID\": \"u1\", \"audio\": \"a.wav\", \"text\": "
         "\"d\\u00e9jà\\nvu\"}\r\n\n"
         "{\"text\":null,\"audio\":\"b.wav\",\"id\":\"u2\",\"more\":[{}]}"),
    };
    for (size_t i = 0; i < COUNT_OF(files); i++)
        reads_as(files[i], "u1|a.wav|déjà vu\nu2|b.wav|\n");
}

TEST(quotes_are_text_between_tabs)
{
    reads_as("audio\ttext\na\t\"open\nb\t\"whole\"\nc\t\"one\" \"two\"\nd\t\"say \"\"hi\"\"\"\n",
             "a|a|\"open\nb|b|\"whole\"\nc|c|\"one\" \"two\"\nd|d|say \"hi\"\n");
}

TEST(quotes_follow_the_rules_of_csv)
{
    reads_as("transcription,file_name\n\"no, \"\"yes\"\"\",a\na 5\" \"disk\",b\n",
             "a|a|no, \"yes\"\nb|b|a 5\" \"disk\"\n");
    refuses("audio,text\na,ok\nb,\"open\nc,more\n", "m:3: a quote opens a cell");
    refuses("audio,text\na,\"open\nb,\"whole\"\nc,more\n", "m:2: a quote opens a cell");
    refuses("audio,text\na,\"one\" two\n", "m:2: a quote opens a cell");
}

TEST(rows_are_not_mistaken_for_the_header)
{
    reads_as("audio,text\na,\"id, audio, text, end\"\n", "a|a|id, audio, text, end\n");
    refuses("a1\ta.wav\tone\nid\taudio\ttext\nu1\tb.wav\ttwo\n", ":1: a row above the header");
}

TEST(rows_know_their_lines)
{
    Error error;
    Manifest manifest;
    char path[] = "m";
    scratch_text(path, "Title\r\n\r\naudio,text\r\na,\"two\r\nlines\"\r\n\r\nb,one\r\n");
    assert_ok(manifest_read(path, BOTH, &manifest, &error), error);
    path[0] = 'x';
    assert_int_equal(manifest.rows[0].line, 4);
    assert_int_equal(manifest.rows[1].line, 7);
    assert_string_equal(manifest.rows[1].file, "m");
    manifest_free(&manifest);
}

TEST(audio_is_relative_to_the_manifest)
{
    scratch_text("set/m", "id\taudio\n1\ta.wav\n2\t/a.wav\n3\t..\\wav\\a.wav\n4\t-\n");
    assert_manifest("set/m", NEED_AUDIO,
                    "1|set/a.wav|~\n2|/a.wav|~\n3|set/../wav/a.wav|~\n4|set/-|~\n");
    reads_as("id\taudio\n1\t-\n", "1|./-|~\n");
}

TEST(reads_common_voice)
{
    scratch_text("cv/test.tsv",
                 "client_id\tpath\tsentence_id\tsentence\tup_votes\tlocale\tsegment\n"
                 "c0\tcv_1.mp3\t9f\t\"Well\t2\tcy\t\n");
    assert_manifest("cv/test.tsv", BOTH, "cv_1.mp3|cv/cv_1.mp3|\"Well speaker=c0 language=cy\n");
    scratch_text("cv/clips/other.mp3", "");
    assert_manifest("cv/test.tsv", BOTH,
                    "cv_1.mp3|cv/clips/cv_1.mp3|\"Well speaker=c0 language=cy\n");
}

TEST(reads_nemo)
{
    reads_as(
        "{\"audio_filepath\":\"a\",\"duration\":3.2,\"text\":\"x\",\"pred_text\":\"y\"}\n"
        "{\"audio_filepath\":\"a\",\"offset\":1.5,\"duration\":2,\"speaker\":7,\"lang\":\"de\"}\n"
        "{\"audio_filepath\":\"a\",\"offset\":4,\"duration\":null}\n",
        "a|a|x\na@1.5-3.5|a|~ start=1.5 end=3.5 speaker=7 language=de\na@4-|a|~ start=4\n");
    /* These numbers are longer when written out than their whole line. */
    reads_as("{\"wav\":1e14,\"id\":2e14,\"text\":3e14}",
             "200000000000000|100000000000000|300000000000000\n");
}

TEST(invented_ids_are_unique_and_ignore_the_folder)
{
    scratch_text("set/m", "audio,start,end\na,,\na,,2\na,,\na,,2\n");
    assert_manifest("set/m", NEED_AUDIO,
                    "a|set/a|~\na@0-2|set/a|~ end=2\na#3|set/a|~\na@0-2#4|set/a|~ end=2\n");
}

TEST(reads_times)
{
    reads_as("id;audio;Start (s);End time\n1;a;0,5;1,234\n2;a;1.5;2e1\n3;a;1:02.5;1:00:02,250\n",
             "1|a|~ start=0.5 end=1.234\n2|a|~ start=1.5 end=20\n3|a|~ start=62.5 end=3602.25\n");
    reads_as("id\taudio\tstart\tend\n1\ta\t0,125\t1,5\n", "1|a|~ start=0.125 end=1.5\n");
    static const char *const bad[] = {"1,234", "-1",   "nan",     "inf",   "1e99",  "0x10",  "2 s",
                                      "1:60",  "1:-2", "1:2:3:4", "1.5:2", "1.2.3", "1.2,3", "."};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        char content[64];
        snprintf(content, sizeof content, "audio\ttext\tstart\tend\na\tx\t0\t%s\n", bad[i]);
        refuses(content, "m:2: cannot read the end");
    }
    refuses("audio,text,start,end\na,x,2,1\n", ":2: the end (1 s) is not after the start (2 s)");
    refuses("audio,text,start,end\na,x,2,2\n", ":2: the end (2 s) is not after");
}

TEST(refuses_what_would_be_misread)
{
    static const char *const cases[][2] = {
        {" \n", "m: the file is empty"},
        {"u1\ta.wav\thello\n", "m: no header"},
        {"id\taudio\twords\n", ":1: no column is named 'text'; add one, or rename one of: id, "},
        {"id\ttext\n", ":1: no column is named 'audio'"},
        {"audio\ttext\tText\n", ":1: two columns are named 'Text'"},
        {"id,audio,text\nu1,a,x\n\nu1,b,y\n", ":4: the id 'u1' is also on line 2"},
        {"id,audio,text\nu1,,x\n", ":2: no audio"},
        {"audio,text\na,one, two\n", ":2: more cells than the header's 2"},
        {"audio,text,speaker\na,one, two,\nb,three,\n", ":2: more cells"},
        {"audio\ttext\na\tone\ttwo\n", ":2: more cells"},
        {"id\taudio\ttext\nu1\n", ":2: fewer cells"},
        {"id\taudio\ttext\nu1\ta.wav hello\n", ":2: fewer cells"},
        {"audio,text\na.wav,x\nTotal\n", ":3: fewer cells"},
        {"audio\ttext\tspeaker\tduration\na\tx\tann\t1.5\nb\tann\t2.5\n", ":3: fewer cells"},
        {"audio,text\na,ok\nb,d\xe9j\xe0\n", ":3: not UTF-8 text; save the file as UTF-8"},
        {"{\"audio\":\"a\",\"text\":\"x\"}\n{\"audio\":\"b\",\n", ":2: not a JSON object"},
        {"[\n {\n  \"audio\": \"a\"\n }\n]\n", ":1: not a JSON object"},
        {"{\"audio\":\"a\"}\n", ":1: no text"},
        {"{\"audio\":\"a\",\"text\":[\"x\"]}\n", ":1: cannot read the text"},
        {"{\"audio\":\"a\",\"text\":\"x\",\"Text\":\"y\"}\n", ":1: two keys"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) refuses(cases[i][0], cases[i][1]);
    scratch_file("m", "audio\na\n\0b\n", 11);
    assert_bad_manifest("m", 0, ":3: not UTF-8");
    scratch_file("m", "i\0d\0", 4);
    assert_bad_manifest("m", 0, ":1: not UTF-8");
    assert_bad_manifest("absent", 0, "absent: cannot open");
}

static void write_repeated(const char *before, char filler, size_t count, const char *after)
{
    Buffer content = {0};
    buffer_append_text(&content, before);
    memset(buffer_extend(&content, count), filler, count);
    buffer_append_text(&content, after);
    scratch_text("m", content.data);
    buffer_free(&content);
}

TEST(has_limits_above_real_use)
{
    Error error;
    Manifest manifest;
    write_repeated("audio,text\na,\"", 'x', 2000000, "\"\n");
    assert_ok(manifest_read("m", BOTH, &manifest, &error), error);
    assert_int_equal(strlen(manifest.rows[0].text), 2000000);
    manifest_free(&manifest);
    write_repeated("audio\n", 'x', LINES_MAX_LINE_BYTES + 1, "\n");
    assert_bad_manifest("m", 0, ":2: longer than the limit of 16 MB");
    write_repeated("audio,text", ',', 2000, "x\n");
    assert_bad_manifest("m", 0, ":1: over the limit of 1000 columns");
    write_repeated("audio,text\na,x", ',', 2000, "\n");
    assert_manifest("m", 0, "a|a|x\n");
    assert_int_equal(truncate("m", (off_t)LINES_MAX_FILE_BYTES + 1), 0);
    assert_bad_manifest("m", 0, "larger than the limit of 2000 MB");
}

enum { RANDOM_ROWS = 3000 };

static void random_text(uint64_t key, char text[64])
{
    static const char *const pieces[] = {"a", "\"", ",", ";", " ", "é", "\\", "語", "'", "#", "{"};
    char *end = stpcpy(text, "x");
    for (uint64_t i = random_mix(key, 99) % 12; i > 0; i--)
        end = stpcpy(end, pieces[random_mix(key, i) % COUNT_OF(pieces)]);
    stpcpy(end, random_mix(key, 98) % 2 ? "\"" : ".");
}

/* `separator` is 0 for JSON. */
static void append_row(Buffer *out, char separator, const char *audio, const char *text)
{
    if (!separator) {
        json_t *row = json_pack("{ssss}", "text", text, "audio", audio);
        char *line = json_dumps(row, JSON_COMPACT);
        buffer_printf(out, "%s\n", line);
        free(line);
        json_decref(row);
    } else if (separator == '\t' || !strchr(text, separator)) {
        buffer_printf(out, "%s%c%s\n", text, separator, audio);
    } else {
        buffer_append_text(out, "\"");
        for (; *text; text++) buffer_printf(out, "%c%s", *text, *text == '"' ? "\"" : "");
        buffer_printf(out, "\"%c%s\r\n", separator, audio);
    }
}

TEST(any_text_survives_every_kind)
{
    static const char separators[] = {'\t', ',', ';', 0};
    for (size_t kind = 0; kind < COUNT_OF(separators); kind++) {
        Buffer content = {0}, expected = {0};
        if (separators[kind]) append_row(&content, separators[kind], "audio", "text");
        for (int i = 0; i < RANDOM_ROWS; i++) {
            char audio[64], text[64];
            snprintf(audio, sizeof audio, "a-folder-with-a-long-name/%d.wav", i);
            random_text(random_mix(kind, i), text);
            append_row(&content, separators[kind], audio, text);
            buffer_printf(&expected, "%s|set/%s|%s\n", audio, audio, text);
        }
        scratch_text("set/m", content.data);
        assert_manifest("set/m", BOTH, expected.data);
        buffer_free(&content);
        buffer_free(&expected);
    }
}

TEST(only_our_own_mark_of_text_is_dropped)
{
    reads_as("id,audio,text\n'-1,'@a,'=1+1\n'2,b,'tis\n'\\u001b,c,''quoted''\n",
             "-1|@a|=1+1\n'2|b|'tis\n\x1b|c|''quoted''\n");
    reads_as("{\"audio\": \"a\", \"text\": \"'=1\"}", "a|a|'=1\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_column),
        cmocka_unit_test(the_way_a_file_was_saved_changes_nothing),
        cmocka_unit_test(quotes_are_text_between_tabs),
        cmocka_unit_test(quotes_follow_the_rules_of_csv),
        cmocka_unit_test(rows_are_not_mistaken_for_the_header),
        cmocka_unit_test(rows_know_their_lines),
        cmocka_unit_test(audio_is_relative_to_the_manifest),
        cmocka_unit_test(reads_common_voice),
        cmocka_unit_test(reads_nemo),
        cmocka_unit_test(invented_ids_are_unique_and_ignore_the_folder),
        cmocka_unit_test(reads_times),
        cmocka_unit_test(refuses_what_would_be_misread),
        cmocka_unit_test(has_limits_above_real_use),
        cmocka_unit_test(any_text_survives_every_kind),
        cmocka_unit_test(only_our_own_mark_of_text_is_dropped),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
