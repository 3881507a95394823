#include "tests/data/rows.h"

/* Writes one row, from lists with commas between their items, as TSV, CSV or JSON Lines. */
static void write_row(int kind, const char *names, const char *values)
{
    Buffer out = {0};
    if (kind < 2) {
        buffer_printf(&out, "id,audio,text,%s\nu,a,x,%s\n", names, values);
        for (char *at = out.data; kind == 0 && (at = strchr(at, ','));) *at = '\t';
    } else {
        buffer_append_text(&out, "{\"id\": \"u\", \"audio\": \"a\", \"text\": \"x\"");
        for (int name = 0, value = 0; *names; names += name + !!names[name]) {
            name = (int)strcspn(names, ",");
            value = (int)strcspn(values, ",");
            char *end = NULL;
            strtod(values, &end);
            const char *quote = value && end == values + value ? "" : "\"";
            buffer_printf(&out, ", \"%.*s\": %s%.*s%s", name, names, quote, value, values, quote);
            values += value + !!values[value];
        }
        buffer_append_text(&out, "}\n");
    }
    scratch_text("m", out.data);
    buffer_free(&out);
}

static void all_read_as(const char *const cases[][2], size_t count, const char *expected)
{
    for (size_t i = 0; i < 3 * count; i++) {
        write_row((int)(i % 3), cases[i / 3][0], cases[i / 3][1]);
        assert_manifest("m", NEED_AUDIO, expected);
    }
}

TEST(the_usual_names_pick_the_same_part)
{
    static const char *const cases[][2] = {
        {"start,duration", "6.1,6.4"},
        {"begin,end", "6.1,12.5"},
        {"start_ms,end_ms", "6100,12500"},
        {"startMs,durationMs", "6100,6400"},
        {"Start (ms),End (s)", "6100,12.5"},
        {"START_TIME,STOP_TIME", "6.1,12.5"},
        {"onset,offset", "6.1,12.5"},
        {"offset,onset,duration", "12.5,6.1,6.4"},
        {"offset,duration", "6.1,6.4"},
        {"offset,end", "6.1,12.5"},
        {"offset_ms,length_ms", "6100,6400"},
        {"from,to", "0:06.1,0:12.5"},
        {"start,length", "6.1,6.4"},
        {"t_start,t_end", "6.1,12.5"},
        {"segment_start_time_in_seconds,seg_dur", "6.1,6.4"},
        {"tmin,tier,tmax", "6.1,words,12.5"},
        {"start_sample,end_sample,sample_rate", "48800,100000,8000"},
        {"Begin Time - msec,End Time - msec,Duration - msec", "6100,12500,6400"},
        {"Begin Time - hh:mm:ss.ms,Begin Time - ss.msec,Begin Time - PAL,End Time - ss.msec",
         "00:00:06.100,6.1,00:00:06:02,12.5"},
        {"start,end,duration,length,start_frame", "6.1,12.5,6,80,610"},
        {"start,end,duration", "6.1,,6.4"},
        {"start,end,start_ms,end_ms", "6.1,12.5,6100,12500"},
    };
    all_read_as(cases, COUNT_OF(cases), "u|a|x start=6.1 end=12.5\n");
}

TEST(other_columns_leave_the_recording_whole)
{
    static const char *const cases[][2] = {
        {"duration", "3.2"},
        {"duration,offset", "n/a,"},
        {"offset", "0"},
        {"length,num_samples,n_frames,sample_rate", "12,64000,400,16000"},
        {"start,end", ","},
        {"from,to,stop_reason", "de,en,done"},
        {"start_date,timestamp,time", "2024-03-01,1709251200,1.3.2024"},
        {"gender,friends,segment,channels", "1,2,3,2"},
    };
    all_read_as(cases, COUNT_OF(cases), "u|a|x\n");
}

TEST(doubt_is_an_error_that_names_the_column)
{
    static const char *const cases[][3] = {
        {"start", "6.1", "'start' has no end to go with it; add a column 'end' or 'duration'"},
        {"offset", "6.1", "'offset' has no end"},
        {"Stop", "6.1", "'Stop' has no start"},
        {"end,duration", "6.1,2", "'end' has no start"},
        {"start,offset", "6.1,12.5", "whether 'offset' is a start or an end, beside 'start'"},
        {"start,offset,duration", "1,6.1,2", "'start' (1) and 'offset' (6.1) pick different"},
        {"start,end,duration", "6.1,12.5,3", "'end' (12.5) and 'duration' (3) pick different"},
        {"start,begin,end", "6.1,7,12.5", "'start' (6.1) and 'begin' (7) pick different"},
        {"start_ms,duration", "6100,6400", "whether 'duration' is in seconds or in the unit of"},
        {"start_sample,end_sample", "1,2", "'start_sample' counts samples at an unknown rate"},
        {"start_frame,end_frame", "610,1250", "what part of the recording 'start_frame' picks"},
        {"start,duration_frames", "6,640", "'duration_frames' is in a unit that is not read"},
        {"vadStart,vadEnd", "6.1,12.5", "what part of the recording 'vadStart' picks"},
        {"timestamp", "6.1-12.5", "what part of the recording 'timestamp' picks"},
        {"started,ended", "6.1,12.5", "what part of the recording 'started' picks"},
        {"time,duration", "6.1,6.4", "what part of the recording 'time' picks"},
        {"start_ms,end_ms", "0:06,12500", "cannot read the start_ms '0:06'"},
        {"start,duration", "6.1,0", "is not after the start"},
    };
    for (size_t i = 0; i < 3 * COUNT_OF(cases); i++) {
        write_row((int)(i % 3), cases[i / 3][0], cases[i / 3][1]);
        assert_bad_manifest("m", NEED_AUDIO, cases[i / 3][2]);
        assert_manifest("m", NEED_TEXT, "u|a|x\n");
    }
    scratch_text("m", "{\"audio\": \"a\", \"timestamp\": [6.1, 12.5]}\n");
    assert_bad_manifest("m", NEED_AUDIO, "m:1: cannot tell what part of the recording 'timestamp'");
    scratch_text("m", "{\"audio\": \"a\", \"segment\": {\"start\": 6.1, \"end\": 12.5}}\n");
    assert_bad_manifest("m", NEED_AUDIO, "m:1: cannot tell what part of the recording 'segment'");
    scratch_text("m", "{\"audio\": \"a\", \"timestamps\": [[0, 1], [1, 2]]}\n");
    assert_manifest("m", NEED_AUDIO, "a|a|~\n");
}

TEST(milliseconds_reach_as_far_as_seconds)
{
    scratch_text("m", "audio,start_ms,end_ms\na,36000000,36001500\n");
    assert_manifest("m", NEED_AUDIO, "a@36000-36001.5|a|~ start=36000 end=36001.5\n");
    scratch_text("m", "audio;start_ms;end_ms\na;6.100;12.500\n");
    assert_bad_manifest("m", NEED_AUDIO, "m:2: cannot read the start_ms '6.100'");
}

TEST(channels_count_from_one_unless_there_is_a_zero)
{
    scratch_text("m", "id,audio,channel\n1,a,2\n2,a,A\n3,a,right\n4,a,\n5,a,mono\n6,a,studio\n");
    assert_manifest("m", NEED_AUDIO,
                    "1|a|~ channel=2\n2|a|~ channel=1\n3|a|~ channel=2\n4|a|~\n5|a|~\n"
                    "6|a|~ channel=-1\n");
    scratch_text("m", "id,audio,channel\n1,a,1\n2,a,0\n3,a,\n");
    assert_manifest("m", NEED_AUDIO, "1|a|~ channel=2\n2|a|~ channel=1\n3|a|~\n");
    scratch_text("m", "id,audio,channel\n1,a,B\n2,a,0\n");
    assert_bad_manifest("m", NEED_AUDIO, "m:3: 'channel' has both a 0 and letters");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_names_pick_the_same_part),
        cmocka_unit_test(other_columns_leave_the_recording_whole),
        cmocka_unit_test(doubt_is_an_error_that_names_the_column),
        cmocka_unit_test(milliseconds_reach_as_far_as_seconds),
        cmocka_unit_test(channels_count_from_one_unless_there_is_a_zero),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, NULL);
}
