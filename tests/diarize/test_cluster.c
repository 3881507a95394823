#include "diarize/voices.h"
#include "tests/diarize/talk.h"

/* Clusters it and frees it. Checks that subsegments share a speaker just if their people do, where
 * `same_as` maps the people and may be NULL. */
static void assert_speakers(Talk *talk, const bool *worded, SpeakerCount wanted, const int *same_as)
{
    Clustering found = cluster_talk(talk, worded, wanted.least, wanted.most);
    int speakers[MAX_SPEAKERS] = {0}, people[MAX_SPEAKERS] = {0};
    for (size_t i = 0; i < evidence_count(&talk->evidence); i++) {
        int person = talk->people[i], speaker = found.assignments[i].speaker;
        if (same_as) person = same_as[person];
        if (!speakers[person]) speakers[person] = speaker + 1;
        if (!people[speaker]) people[speaker] = person + 1;
        if (speakers[person] != speaker + 1 || people[speaker] != person + 1)
            fail_msg("subsegment %zu of person %d went to speaker %d", i, person, speaker);
    }
    clustering_free(&found);
    evidence_free(&talk->evidence);
}

static const SpeakerCount any = {1, MAX_SPEAKERS};

TEST(people_are_counted_and_told_apart)
{
    static const int counts[] = {1, 2, 3, 6, 20};
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        Talk talk = talk_begin(i, 0.4, true);
        take_turns(&talk, counts[i], 8 * counts[i]);
        assert_speakers(&talk, NULL, any, NULL);
    }
}

TEST(an_hour_of_one_person_is_one_and_a_late_guest_is_another)
{
    Talk talk = talk_begin(1, 0.2, true);
    take_turns(&talk, 1, 1800);
    for (int i = 0; i < 3; i++) say(&talk, 1, 2.5);
    assert_speakers(&talk, NULL, any, NULL);
}

/* Person 3 has person 0's place in the segmentation, and stands for their laughing voice. */
TEST(odd_moments_that_add_up_to_a_minute_are_still_their_owners)
{
    Talk talk = talk_begin(9, 0.5, true);
    for (int i = 0; i < 1200; i++) say(&talk, i % 30 == 2 ? 3 : i / 5 % 2, i % 30 == 2 ? 1.5 : 2.5);
    assert_speakers(&talk, NULL, any, (int[]){0, 1, 2, 0});
}

/* Person 3 stands for the "mm" of person 0, as above. The segmentation hears that 5 is another. */
TEST(minutes_of_murmurs_are_nobody_but_minutes_of_replies_are_someone)
{
    for (int murmurer = 3; murmurer <= 5; murmurer += 2) {
        Talk talk = talk_begin(10, 0.4, true);
        for (int i = 0; i < 2000; i++)
            say(&talk, i % 10 == 2 ? murmurer : i / 5 % 2, i % 10 == 2 ? 0.7 : 3);
        assert_speakers(&talk, NULL, any, (int[]){0, 1, 2, 0, 4, 5});
    }
}

TEST(like_voices_are_two_only_if_the_segmentation_hears_two)
{
    Talk apart = talk_begin(2, 0.85, true), together = talk_begin(2, 0.85, false);
    take_turns(&apart, 2, 30);
    take_turns(&together, 2, 30);
    assert_speakers(&apart, NULL, any, NULL);
    assert_speakers(&together, NULL, any, (int[]){0, 0});
}

TEST(a_reply_too_short_to_found_a_speaker_goes_to_its_own)
{
    Talk talk = talk_begin(3, 0.4, true);
    take_turns(&talk, 2, 12);
    for (int i = 0; i < 10; i++) {
        say(&talk, i % 2, 2.5);
        say(&talk, 1 - i % 2, 0.25);
    }
    assert_speakers(&talk, NULL, any, NULL);
}

TEST(sound_without_words_founds_nobody)
{
    bool worded[40] = {0};
    Talk talk = talk_begin(4, 0.1, false);
    take_turns(&talk, 2, COUNT_OF(worded));
    for (size_t i = 0; i < COUNT_OF(worded); i++) worded[i] = talk.people[i] == 0;
    assert_speakers(&talk, worded, any, (int[]){0, 0});
}

TEST(a_given_count_is_obeyed)
{
    static const struct {
        int least, most, expected;
    } cases[] = {{1, 1, 1}, {3, 3, 3}, {7, 7, 7}, {2, 9, 4}, {5, 9, 5}, {1, 2, 2}, {50, 50, 32}};
    Talk talk = talk_begin(5, 0.3, true);
    take_turns(&talk, 4, 32);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Clustering found = cluster_talk(&talk, NULL, cases[i].least, cases[i].most);
        int speaking = 0;
        for (int s = 0; s < found.count; s++) speaking += found.prints[s].count > 0;
        assert_int_equal(speaking, cases[i].expected);
        clustering_free(&found);
    }
    evidence_free(&talk.evidence);
}

TEST(asking_for_two_gives_up_an_odd_moment_and_not_a_person)
{
    Talk talk = talk_begin(6, 0.6, true);
    take_turns(&talk, 2, 40);
    say(&talk, 0, 3);
    for (int i = 0; i < DIMENSIONS; i++)
        evidence_embedding(&talk.evidence, 40)[i] = (float)component(99, i);
    Clustering found = cluster_talk(&talk, NULL, 2, 2);
    assert_int_not_equal(found.assignments[0].speaker, found.assignments[2].speaker);
    clustering_free(&found);
    evidence_free(&talk.evidence);
}

TEST(silence_has_no_speakers)
{
    Talk talk = talk_begin(7, 0, true);
    Clustering found = cluster_talk(&talk, NULL, 2, 2);
    assert_int_equal(found.count, 0);
    clustering_free(&found);
}

static Voiceprint *sample_of(int person, double likeness)
{
    Error error;
    Talk talk = talk_begin(100 + person, likeness, true);
    Voiceprint *print = voiceprints_create(1, DIMENSIONS, &error);
    for (size_t i = 0; i < 4; i++) {
        say(&talk, person, 2.5);
        voiceprint_add(print, &talk.evidence, i, 1);
    }
    evidence_free(&talk.evidence);
    return print;
}

/* Ada is person 1 of three, and Bo is not there. */
TEST(a_name_goes_to_its_owner_and_to_no_stranger)
{
    static const double likenesses[] = {0.4, 0.78};
    for (size_t i = 0; i < COUNT_OF(likenesses); i++) {
        Talk talk = talk_begin(8, likenesses[i], true);
        take_turns(&talk, 3, 60);
        Clustering found = cluster_talk(&talk, NULL, 3, 3);
        KnownVoice bo = {NULL, "Bo", sample_of(7, 0.4)};
        KnownVoice ada = {&bo, "Ada", sample_of(1, likenesses[i])};
        const char *names[MAX_SPEAKERS];
        voices_recognize((const KnownVoice *[]){&ada}, 1, &found, &talk.evidence, names);
        assert_null(names[found.assignments[0].speaker]);
        assert_string_equal(names[found.assignments[2].speaker], "Ada");
        assert_null(names[found.assignments[4].speaker]);
        free(ada.print);
        free(bo.print);
        clustering_free(&found);
        evidence_free(&talk.evidence);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(people_are_counted_and_told_apart),
        cmocka_unit_test(an_hour_of_one_person_is_one_and_a_late_guest_is_another),
        cmocka_unit_test(odd_moments_that_add_up_to_a_minute_are_still_their_owners),
        cmocka_unit_test(minutes_of_murmurs_are_nobody_but_minutes_of_replies_are_someone),
        cmocka_unit_test(like_voices_are_two_only_if_the_segmentation_hears_two),
        cmocka_unit_test(a_reply_too_short_to_found_a_speaker_goes_to_its_own),
        cmocka_unit_test(sound_without_words_founds_nobody),
        cmocka_unit_test(a_given_count_is_obeyed),
        cmocka_unit_test(asking_for_two_gives_up_an_odd_moment_and_not_a_person),
        cmocka_unit_test(silence_has_no_speakers),
        cmocka_unit_test(a_name_goes_to_its_owner_and_to_no_stranger),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
