/* Every device against the CPU: the ops of decoding. The CPU keeps floats, and a device that rounds
 * keeps its own 16 bits. */
#include "tests/support/trials.h"

static CrossKv stored_cross_kv(Trial *trial, int length, int width, int heads, bool quantized)
{
    Context *context = &trial->context;
    CrossKv kv = {NULL, length, width, heads, .quantized = quantized};
    kv.data = context_push_on_device(context, context->device->table->cross_kv_size(&kv));
    Tensor keys = trial_input(trial, length, width, 2, false);
    op_cross_kv_store(context, &kv, keys, trial_input(trial, length, width, 1, false));
    return kv;
}

/* Beams, whose keys are split among blocks; a prompt; and heads too odd for tiles. */
static void attend_to_memories(Trial *trial, int variant)
{
    trial->lenient = true;
    int size = (int[]){64, 16, 5}[variant], rows = variant == 1 ? 70 : 5, width = 2 * size;
    CrossKv first = stored_cross_kv(trial, 450, width, 2, trial->narrow);
    CrossKv second = stored_cross_kv(trial, 7, width, 2, trial->narrow);
    first.sampled = (SampledKeys){400, 8};
    Tensor queries = trial_input(trial, rows + 1, width, 2, false);
    trial_note_tensor(trial, "the result",
                      op_cross_kv_attention(&trial->context, queries,
                                            (Sequences){2, (int[]){0, rows, rows + 1}},
                                            (const CrossKv *[]){&first, &second}, 0));
    trial_note(trial, "scores", op_cross_kv_scores(&trial->context, queries, &first, 1),
               (size_t)queries.rows * first.length);
}

TEST(cross_kvs)
{
    conform(attend_to_memories, 3);
}

enum { PROMPT = 36, BEAMS = 3, STEPS = 3, ENTRIES = PROMPT + BEAMS * STEPS };

/* A prompt, and then steps of beams that each continue another. */
typedef struct {
    KvCache caches[2];
    int32_t histories[2][BEAMS][PROMPT + STEPS];
    CacheView views[PROMPT];
    int entries;
} Text;

static int feed(Text *text, int step)
{
    int32_t(*now)[PROMPT + STEPS] = text->histories[step % 2];
    for (int row = 0; row < (step ? BEAMS : PROMPT); row++) {
        int position = step ? PROMPT + step - 1 : row,
            parent = step > 1 ? (row + step) / 2 % BEAMS : 0;
        int32_t *history = now[step ? row : 0];
        if (step) memcpy(history, text->histories[(step + 1) % 2][parent], sizeof *now);
        history[position] = text->entries++;
        text->views[row] = (CacheView){text->caches, history, position};
    }
    return step ? BEAMS : PROMPT;
}

static void attend_to_caches(Trial *trial, int variant)
{
    Context *context = &trial->context;
    int width = (int[]){80, 10, 128, 128}[variant];
    Text text = {0};
    size_t size = (trial->narrow ? sizeof(uint16_t) : sizeof(float)) * 2 * ENTRIES * width;
    for (int layer = 0; layer < 2; layer++)
        text.caches[layer] =
            (KvCache){context_push_on_device(context, size), width, .halves = trial->narrow};
    AttentionScope scope = {.heads = 2, .context = variant % 2 ? 4 : 0};
    Tensor outs[STEPS + 1][2];
    for (int step = 0; step <= STEPS; step++) {
        int rows = feed(&text, step);
        Tensor parts[3];
        for (int i = 0; i < 3; i++) parts[i] = trial_input(trial, rows, width, 1, false);
        for (int layer = 0; layer < 2; layer++) {
            outs[step][layer] = op_cache_attention(context, parts[layer], parts[1 - layer],
                                                   parts[2], text.views, &scope, layer);
        }
    }
    /* Only now, so that no wait comes between steps whose histories differ. */
    for (int i = 0; i < 2 * (STEPS + 1); i++)
        trial_note_tensor(trial, "a result", outs[i / 2][i % 2]);
}

TEST(caches)
{
    conform(attend_to_caches, 4);
}

static const struct {
    StopRules stops;
    int taps;
    KeyWindow window;
} tracks[] = {
    {.stops = {4, 1, 0}},
    {.stops = {2, 5, 3}},
    {.stops = {1, INT32_MAX, 0}},
    {.taps = 9},
    {.window = {4, 40, .pace = 0.75f}},
    {.taps = 5, .window = {3, 6, .pace = 1}},
};

static void track(Trial *trial, int variant)
{
    enum { LENGTH = 150, HEADS = 4, WIDTH = 12, TRAIL = 1 + HEADS * LENGTH };
    Context *context = &trial->context;
    CrossKv kv = stored_cross_kv(trial, LENGTH, WIDTH, HEADS, false);
    kv.stop_keys = trial_input(trial, LENGTH, WIDTH, 2, false).data;
    Text text = {.caches[0] = {.trail_size = TRAIL}};
    text.caches[0].trails = context_tensor(context, TRAIL_ENTRIES, TRAIL, false).data;
    bool pauses[LENGTH];
    for (int i = 0; i < LENGTH; i++) pauses[i] = i % 5 == 0;
    KeyWindow window = tracks[variant].window;
    window.pauses = tracks[variant].taps ? NULL : pauses;
    int reached[PROMPT];
    TrackCall call = {.cross_kvs = &(const CrossKv *){&kv},
                      .views = text.views,
                      .stops = tracks[variant].stops,
                      .windows = &window,
                      .reached = reached};
    if (tracks[variant].taps)
        call.filters = trial_input(trial, HEADS, tracks[variant].taps, 0.25f, false);
    for (int step = 0; step <= STEPS; step++) {
        int rows = feed(&text, step), offsets[] = {0, rows};
        size_t cells = (size_t)HEADS * rows * LENGTH;
        call.sequences = (Sequences){1, offsets};
        call.queries = trial_input(trial, rows, WIDTH, 2, false);
        call.stop_queries = trial_input(trial, rows, WIDTH, 2, false);
        call.out = context_tensor(context, rows, WIDTH, false);
        call.weights = step % 2 ? NULL : memset(context_push(context, 4 * cells), 0, 4 * cells);
        op_track(context, &call);
        trial_note_tensor(trial, "a result", call.out);
        if (call.weights) trial_note(trial, "weights", call.weights, cells);
        for (int row = 0; row < rows; row++) trial_note_integer(trial, "a place", reached[row]);
    }
}

TEST(tracking)
{
    conform(track, COUNT_OF(tracks));
}

static void answer(Trial *trial, int variant)
{
    int vocabulary = (int[]){12, 2500, 51865}[variant];
    int32_t banned[] = {3, vocabulary - 1, 3}, boosted[] = {1, 7, vocabulary - 2};
    Query queries[] = {
        {.wanted = MAX_CANDIDATES, .watching = true, .watched = 5},
        {{{{0, 2}, {9, INT32_MAX}}, 2, banned, .token_count = 3},
         .wanted = 6,
         .watching = true,
         .watched = 1},
        {{.repeats = {2, 1.5f}, .written = (int32_t[]){4, 7, 9, 4}, .written_count = 4},
         .wanted = 11},
        {.bans.group = vocabulary / 2, .wanted = 2},
        {.bans.group = vocabulary - 1, .wanted = 1},
        {.boosts = {{boosted, 3, 9}, {boosted + 1, 1, 5}}, .wanted = 4},
        {{{{0, INT32_MAX}}, .range_count = 1}, .wanted = 1},
        {.watching = true, .watched = vocabulary - 1},
        {{{{0, 4}}, 1, banned, .token_count = 2}, .wanted = 1, .temperature = 0.3f, .uniform = 0.7},
        {.wanted = 1, .temperature = 1, .uniform = 0},
    };
    Tensor logits = trial_input(trial, COUNT_OF(queries), vocabulary, 4, false);
    op_answer_queries(&trial->context, logits, queries);
    for (const Query *query = queries; query < queries + COUNT_OF(queries); query++) {
        trial_note_integer(trial, "the count", query->count);
        trial_note_number(trial, "the watched token", query->watched_logprob);
        for (int i = 0; i < query->count; i++) {
            trial_note_integer(trial, "a token", query->candidates[i].token);
            trial_note_number(trial, "its log-probability", query->candidates[i].logprob);
        }
    }
}

TEST(queries)
{
    conform(answer, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cross_kvs),
        cmocka_unit_test(caches),
        cmocka_unit_test(tracking),
        cmocka_unit_test(queries),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
