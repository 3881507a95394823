/* Whole transcripts, written and read back. */
#include "tests/support/testing.h"

#include <math.h>

#include "transcript/formats/writer.h"
#include "transcript/readers/read.h"

/* "START-END SPEAKER#CHANNEL>TEXT|" for each segment, or with `words` their texts and starts. */
static const char *describe(const char *content, bool words)
{
    static Buffer text;
    static Error error;
    Transcript transcript = {0};
    bool ok = transcript_parse(content, strlen(content), "in", &transcript, &error);
    buffer_truncate(&text, 0);
    for (const Segment *item = transcript.segments.first; item; item = item->next) {
        const asr_segment *segment = &item->public;
        buffer_printf(&text, "%g-%g %s", segment->start, segment->end,
                      segment->speaker ? segment->speaker : "");
        if (item->public.channel) buffer_printf(&text, "#%d", item->public.channel);
        buffer_printf(&text, ">%s", words ? "" : segment->text);
        for (const asr_word *word = segment->words; words && word; word = word->next)
            buffer_printf(&text, "%s@%.2f%s", word->text, word->start,
                          isnan(word->probability) ? "~" : "");
        buffer_append_text(&text, "|");
    }
    transcript_free(&transcript);
    return ok ? buffer_text(&text) : error.message;
}

static const char *convert(const char *content, const Format *format)
{
    Error error;
    Transcript transcript = {0};
    Buffer out = {0};
    assert_ok(transcript_parse(content, strlen(content), "in", &transcript, &error), error);
    assert_ok(transcript_write(&transcript, format, NULL, &out, &error), error);
    const char *text = read_text(scratch_text("out", buffer_text(&out)));
    transcript_free(&transcript);
    buffer_free(&out);
    return text;
}

/* Single quotes are easier to read here. */
static const char *json(const char *text)
{
    char *copy = (char *)read_text(scratch_text("json", text));
    for (char *at = copy; (at = strchr(at, '\''));) *at = '"';
    return copy;
}

#define STATISTICS "'temperature':0,'avg_logprob':-0.25,'compression_ratio':1.5,'no_speech_prob':0"
#define DIALOGUE                                                                                   \
    json("{'file':'my talk.wav','segments':[{'id':0,'seek':0,'start':1.000,'end':3.000,"           \
         "'speaker':'Ada L','text':' Well-known <b>.','tokens':[7,8]," STATISTICS                  \
         ",'language':'en'},{'id':1,'seek':0,'start':8.000,'end':9.000,'speaker':'=Bo',"           \
         "'text':'会議','tokens':[]," STATISTICS "}],'words':["                                    \
         "{'word':'Well','start':1.000,'end':1.500,'probability':0.9,'speaker':'Ada L'},"          \
         "{'word':'-known','start':1.500,'end':2.000,'probability':0.8,'speaker':'Ada L'},"        \
         "{'word':'<b>.','start':2.000,'end':3.000,'probability':0.7,'speaker':'Ada L'},"          \
         "{'word':'会','start':8.000,'end':8.500,'probability':1,'speaker':'=Bo'},"               \
         "{'word':'議','start':8.500,'end':9.000,'probability':1,'speaker':'=Bo'}],"              \
         "'text':'Well-known <b>. 会議','task':'transcribe','language':'english',"               \
         "'duration':12.000,'model':'base','turns':[{'speaker':'Ada L','start':0.900,"             \
         "'end':8.200},{'speaker':'=Bo','start':7.900,'end':9.000}],"                              \
         "'left_out':[{'start':10.000,'end':11.000}],'error':'cut short'}\n")

TEST(json_comes_back_byte_for_byte)
{
    assert_string_equal(convert(DIALOGUE, &format_json), DIALOGUE);
    assert_string_equal(describe(DIALOGUE, true),
                        "1-3 Ada L> Well@1.00-known@1.50 <b>.@2.00|8-9 =Bo>会@8.00議@8.50|");
}

TEST(speakers_show_in_text_tables_and_rttm)
{
    assert_string_equal(convert(DIALOGUE, &format_txt), "Ada L: Well-known <b>.\n=Bo: 会議\n");
    assert_string_equal(convert(DIALOGUE, &format_tsv),
                        "start\tend\tspeaker\ttext\n1000\t3000\tAda L\tWell-known <b>.\n"
                        "8000\t9000\t'=Bo\t会議\n");
    assert_string_equal(convert(DIALOGUE, &format_rttm),
                        "SPEAKER my_talk 1 0.900 7.300 <NA> <NA> Ada_L <NA> <NA>\n"
                        "SPEAKER my_talk 1 7.900 1.100 <NA> <NA> =Bo <NA> <NA>\n");
}

TEST(speakers_and_text_survive_textgrid_and_webvtt)
{
    assert_string_equal(describe(convert(DIALOGUE, &format_textgrid), true),
                        "1-3 Ada L> Well@1.00~-known@1.50~ <b>.@2.00~|8-9 =Bo>会@8.00~議@8.50~|");
    assert_string_equal(convert(convert(DIALOGUE, &format_vtt), &format_txt),
                        convert(DIALOGUE, &format_txt));
}

TEST(text_that_looks_like_markup_comes_back_from_subtitles)
{
    const char *source =
        json("{'segments':[{'start':0,'end':7,'text':'<i>{a}{\\\\b1}\\\\N &amp; -->'},"
             "{'start':20,'end':27,'text':'00:00:01,000 --> 00:00:02,000'}]}");
    const char *text = "<i>{a}{\\b1}\\N &amp; -->\n00:00:01,000 --> 00:00:02,000\n";
    assert_string_equal(convert(convert(source, &format_srt), &format_txt), text);
    assert_string_equal(convert(convert(source, &format_vtt), &format_txt), text);
}

TEST(a_text_that_was_corrected_by_hand_keeps_the_times_that_still_apply)
{
    const char *edited = json("{'segments':[{'start':2,'end':6,'text':' one Two, six ten'},"
                              "{'start':6,'end':7,'text':' end'}],'words':["
                              "{'word':'gone','start':0,'end':1,'probability':1},"
                              "{'word':'one','start':2,'end':3,'probability':1},"
                              "{'word':'two','start':3,'end':4,'probability':1},"
                              "{'word':'sixteen','start':4,'end':6,'probability':1},"
                              "{'word':'end','start':6,'end':7,'probability':1}]}");
    assert_string_equal(describe(edited, true),
                        "2-6 > one@2.00 Two,@3.00 six@4.00~ ten@5.00~|6-7 > end@6.00|");
}

TEST(a_corrected_text_takes_no_words_from_another_channel)
{
    const char *edited = json("{'segments':[{'start':0,'end':5,'channel':1,'text':' one too'},"
                              "{'start':2,'end':4,'channel':2,'text':' yes'}],'words':["
                              "{'word':'one','start':0,'end':1,'probability':1,'channel':1},"
                              "{'word':'two','start':4,'end':5,'probability':1,'channel':1},"
                              "{'word':'yes','start':3,'end':4,'probability':1,'channel':2}]}");
    assert_string_equal(describe(edited, true), "0-5 #1> one@0.00 too@1.00~|2-4 #2> yes@3.00|");
}

TEST(words_inside_segments_are_read)
{
    const char *nested = json("{'segments':[{'start':0,'end':2,'text':' a 5','words':["
                              "{'word':' a','start':0,'end':0.5,'score':1},{'word':'5'}]}]}");
    assert_string_equal(describe(nested, true), "0-2 > a@0.00 5@0.50~|");
}

#define CUE(second, text) "00:00:0" #second ",000 --> 00:00:0" #second ",900\n" text "\n\n"

TEST(what_only_looks_like_a_tag_is_text)
{
    assert_string_equal(describe(CUE(1, "<I>Ask</I> <b@c.org> <font color=red>if</font> x<y or y>z")
                                     CUE(2, "<inaudible> <Brian><br/><c.red>Go</c>"),
                                 false),
                        "1-1.9 > Ask <b@c.org> if x<y or y>z|2-2.9 > <inaudible> <Brian>\nGo|");
}

TEST(a_name_in_subrip_holds_until_the_next)
{
    assert_string_equal(describe(CUE(1, "Ada: One\ntwo") CUE(2, "Note: six.\nBo: No.")
                                     CUE(3, "Bo: <i>Ten</i>"),
                                 false),
                        "1-1.9 Ada> One\ntwo|2-2.9 Ada> Note: six.|2-2.9 Bo> No.|3-3.9 Bo> Ten|");
    assert_string_equal(describe(CUE(2, "Note: two") CUE(1, "Warning: one"), false),
                        "1-1.9 > Warning: one|2-2.9 > Note: two|");
    assert_string_equal(describe(CUE(1, "Channel 2: one"), false), "1-1.9 #2> one|");
}

TEST(segments_without_words_go_out_in_every_format)
{
    const char *cues = "1\n" CUE(1, "One\ntwo");
    assert_string_equal(convert(cues, &format_srt), cues);
    assert_string_equal(convert(cues, &format_ctm), "_ 1 1.000 0.450 One\n_ 1 1.450 0.450 two\n");
    assert_contains(convert(cues, &format_json), "\"words\":[],\"text\":\"One two\"");
    assert_string_equal(describe(convert(cues, &format_textgrid), false), "1-1.9 > One two|");
}

TEST(neither_a_name_nor_a_timetable_begins_a_cue)
{
    const char *timetable = json("{'segments':[{'start':0,'end':1,'text':'9:30 -> 10:00'}]}");
    assert_string_equal(convert(convert(timetable, &format_srt), &format_txt), "9:30 -> 10:00\n");
    const char *source = json("{'segments':[{'start':0,'end':1,'text':'a','speaker':'1:00 --'}]}");
    assert_string_equal(convert(convert(source, &format_vtt), &format_txt), "1:00 --: a\n");
}

TEST(an_aligners_words_become_sentences)
{
    const char *grid = "\"ooTextFile\"\n\"TextGrid\"\n0 9 <exists> 2\n"
                       "\"IntervalTier\" \"Ada - words\" 0 9 4\n"
                       "0 1 \"a\"\n1 2 \"b\"\n2 8 \"\"\n8 9 \"c\"\n"
                       "\"IntervalTier\" \"Ada - phones\" 0 9 1\n0 9 \"AH\"\n";
    assert_string_equal(describe(grid, false), "0-2 Ada> a b|8-9 Ada> c|");
}

TEST(bad_files_are_named_with_a_remedy)
{
    assert_contains(describe("Just words.", false), "in: not a transcript with times; give");
    assert_contains(describe(json("{'segments':[]}\n{'segments':[]}"), false), "several");
    assert_contains(describe(json("{'text':'a'}"), false), "in: has no list of \"segments\"");
    assert_contains(describe(json("{'segments':[{'text':'a','start':2,'end':1}]}"), false),
                    "in: segments[0]: it ends at 1, before its start at 2");
    assert_contains(describe("1\n00:00:02,000 --> 00:00:01,000\na\n", false), "in:2: this text");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(json_comes_back_byte_for_byte),
        cmocka_unit_test(speakers_show_in_text_tables_and_rttm),
        cmocka_unit_test(speakers_and_text_survive_textgrid_and_webvtt),
        cmocka_unit_test(text_that_looks_like_markup_comes_back_from_subtitles),
        cmocka_unit_test(a_text_that_was_corrected_by_hand_keeps_the_times_that_still_apply),
        cmocka_unit_test(a_corrected_text_takes_no_words_from_another_channel),
        cmocka_unit_test(words_inside_segments_are_read),
        cmocka_unit_test(what_only_looks_like_a_tag_is_text),
        cmocka_unit_test(a_name_in_subrip_holds_until_the_next),
        cmocka_unit_test(segments_without_words_go_out_in_every_format),
        cmocka_unit_test(neither_a_name_nor_a_timetable_begins_a_cue),
        cmocka_unit_test(an_aligners_words_become_sentences),
        cmocka_unit_test(bad_files_are_named_with_a_remedy),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
