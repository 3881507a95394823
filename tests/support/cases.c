#include "tests/support/cases.h"

#include "train/tasks/recognition/config_file.h"

enum { MOST_CASES = 64, VOCABULARY = 9, POSITIONS = 128 };

/* Large enough that AdamW does not magnify the rounding of gradients near zero. */
#define EPSILON 1e-4

static Case cases[MOST_CASES];

static void set_key(TrainConfig *config, const char *key, const char *value)
{
    Error error;
    assert_ok(options_set(&train_config_table, config, key, value, &error), error);
}

/* Key by key, since base.ini serves every case, and as a user's file would be refused for the keys
 * that one leaves idle. */
void case_configure(TrainConfig *config, const char *overrides)
{
    Error error;
    assert_ok(train_config_load(config, "tiny", NULL, 0, &error), error);
    FILE *base = fopen(CASES_FOLDER "/base.ini", "r");
    assert_non_null(base);
    char line[256], key[64], value[64];
    while (fgets(line, sizeof line, base)) {
        if (sscanf(line, "%63[a-z0-9_] = %63s", key, value) == 2) set_key(config, key, value);
    }
    fclose(base);
    for (int used; sscanf(overrides, " %63[^=]=%63s%n", key, value, &used) == 2; overrides += used)
        set_key(config, key, value);
    assert_string_equal(overrides, "");
    assert_ok(train_config_complete(config, &error), error);
}

static Case parse_case(char *line)
{
    Case item = {.name = strsep(&line, " ")};
    case_configure(&item.config, line ? line : "");
    TransformerConfig *network = &item.config.model.network;
    network->vocabulary = VOCABULARY;
    network->encoder.positions = network->decoder.positions = POSITIONS;
    item.config.loop.adam.epsilon = EPSILON;
    return item;
}

static int load_cases(void)
{
    static int count;
    if (count) return count;
    for (char *rest = strdup(read_text(CASES_FOLDER "/cases.txt")); rest && *rest; count++) {
        assert_true(count < MOST_CASES);
        cases[count] = parse_case(strsep(&rest, "\n"));
    }
    return count;
}

int run_on_every_case(CMUnitTestFunction test)
{
    struct CMUnitTest tests[MOST_CASES];
    int count = load_cases();
    for (int i = 0; i < count; i++)
        tests[i] = (struct CMUnitTest){cases[i].name, test, .initial_state = &cases[i]};
    /* The public macro takes its count from the array's size. */
    return _cmocka_run_group_tests("cases", tests, count, NULL, NULL);
}

const Case *case_named(const char *name)
{
    for (int i = 0, count = load_cases(); i < count; i++) {
        if (strcmp(cases[i].name, name) == 0) return &cases[i];
    }
    fail_msg("there is no case %s", name);
    return NULL;
}

void case_start(const Case *item, int threads, Trainer *trainer)
{
    Error error;
    assert_ok(trainer_init(trainer, &item->config.model.network, threads, 0, &error), error);
    synthetic_parameters(trainer);
}

Examples case_batch(const Case *item, int number)
{
    static const int frames[] = {61, 9, 1, 210, 24}, counts[] = {5, 6, 0, 17, 1};
    return synthetic_batch(&item->config.model.network, 100 * (uint64_t)number, number % 2 ? 3 : 5,
                           frames, counts);
}

Losses accumulate(Trainer *trainer, const Objective *objective, const Examples *batch, uint64_t key)
{
    Error error;
    Losses losses = {0};
    assert_ok(objective_accumulate(trainer, objective, batch, key, &losses, &error), error);
    return losses;
}

Losses evaluate(Trainer *trainer, const Objective *objective, const Examples *batch)
{
    Error error;
    Losses losses = {0};
    assert_ok(objective_evaluate(trainer, objective, batch, &losses, &error), error);
    return losses;
}
