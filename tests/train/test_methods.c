/* Each method's gradient against finite differences of the whole loss, and what must hold of it. */
#include "tests/support/cases.h"
#include "tests/support/models.h"

#include "decode/chunk_stream.h"
#include "text/tokenizer/vocabulary.h"
#include "train/tasks/recognition/config_file.h"

enum { VOCABULARY = 9, FRAMES = 37, TOKENS = 5 };

typedef struct {
    TrainConfig config;
    Trainer trainer;
    Examples batch;
    int32_t sources[FRAMES + 10];
    PhraseTree phrases;
} Subject;

static void start(Subject *subject, const char *keys)
{
    *subject = (Subject){0};
    case_configure(&subject->config, keys);
    TransformerConfig *network = &subject->config.model.network;
    network->vocabulary = VOCABULARY;
    case_start(&(Case){.config = subject->config}, 1, &subject->trainer);
    Examples *batch = &subject->batch;
    *batch = synthetic_batch(network, 3, 3, (int[]){FRAMES, 9, 1}, (int[]){TOKENS, 2, 0});
    if (network->source == SOURCE_TEXT) {
        batch->sources = subject->sources;
        for (size_t i = 0; i < COUNT_OF(subject->sources); i++)
            batch->sources[i] = FIRST_TEXT_TOKEN + random_below(5, i, 4);
        if (network->copies) batch->sources[3] = batch->tokens[1] = VOCABULARY + 2;
    } else if (network->copies) {
        Phrase phrases[] = {
            {batch->tokens + 1, 3}, {(int32_t[]){4, 8}, 2}, {(int32_t[]){5, 5, 6}, 3}};
        Error error;
        assert_ok(phrase_tree_build(&subject->phrases, phrases, COUNT_OF(phrases), &error), error);
        batch->phrases = &subject->phrases;
    }
}

static void stop(Subject *subject)
{
    phrase_tree_free(&subject->phrases);
    synthetic_batch_free(&subject->batch);
    trainer_free(&subject->trainer);
}

static double loss_of(Subject *subject)
{
    return evaluate(&subject->trainer, &subject->config.objective, &subject->batch).total;
}

static void clear(Tensor values)
{
    memset(values.data, 0, tensor_size(values));
}

/* Along a tensor's gradient the loss must rise by that gradient's length. The other direction
 * catches what a gradient leaves out. */
static void check_tensor(Subject *subject, const Parameter *parameter)
{
    const float step = 0.004f;
    Tensor x = parameter->weight->values;
    size_t count = tensor_size(x) / sizeof(float);
    float *kept = memcpy(malloc(tensor_size(x)), x.data, tensor_size(x)),
          *noise = random_values(7, count);
    const float *directions[] = {x.grad, noise};
    for (size_t d = 0; d < COUNT_OF(directions); d++) {
        double length = 1e-30, slope = 0, losses[2];
        for (size_t i = 0; i < count; i++) length += pow(directions[d][i], 2);
        length = sqrt(length);
        for (size_t i = 0; i < count; i++) slope += x.grad[i] * directions[d][i] / length;
        for (int side = 0; side < 2; side++) {
            for (size_t i = 0; i < count; i++)
                x.data[i] = (float)(kept[i] + (side ? -step : step) * directions[d][i] / length);
            losses[side] = loss_of(subject);
        }
        double measured = (losses[0] - losses[1]) / (2 * step);
        if (!(fabs(measured - slope) <= 0.004 + 0.01 * fabs(slope)))
            fail_msg("%s: %g, not %g", parameter->name, slope, measured);
    }
    memcpy(x.data, kept, tensor_size(x));
    free(kept);
    free(noise);
}

static void check_gradients(Subject *subject, const char *except)
{
    trainer_clear_gradients(&subject->trainer);
    assert_near(accumulate(&subject->trainer, &subject->config.objective, &subject->batch, 0).total,
                loss_of(subject), 1e-4);
    const ParameterList *list = &subject->trainer.network.parameters;
    for (const Parameter *one = list->items; one < list->items + list->count; one++) {
        if (!except || !strstr(one->name, except)) check_tensor(subject, one);
    }
}

TEST(gradients_match_finite_differences)
{
    static const char *const methods[] = {
        "views=consistent encoder_layers=3 decoder_layers=2",
        "views=fine encoder_layers=2 decoder_layers=2 norm=post",
        "decoder=transducer ctc_weight=0.3",
        ("decoder=transducer encoder_chunk=3 encoder_context=4 convolution_taps=5 "
         "encoder_positions=rotary"),
        "source=text",
        "source=text copy=true label_smoothing=0.1",
        "copy=true",
    };
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Subject subject;
        start(&subject, methods[i]);
        check_gradients(&subject, NULL);
        stop(&subject);
    }
}

/* The decoder reads the count but sends no gradient into it. So the count is checked with the
 * decoder's loss off, and the rest with a count that the encoder cannot move. */
TEST(so_do_those_of_the_decoders_that_write_at_once)
{
    static const char *const methods[] = {"decoder=cmlm", "decoder=mask-ctc ctc_weight=0.3",
                                          "decoder=one-pass row_length=8 guide=diagonal"};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        Subject subject;
        start(&subject, methods[i]);
        Objective objective = subject.config.objective;
        subject.config.objective.ctc_weight = 1;
        if (objective.ctc_weight > 0) check_gradients(&subject, "decoder");
        subject.config.objective = objective;
        clear(subject.trainer.network.counter.weight.values);
        check_gradients(&subject, "length_proj");
        stop(&subject);
    }
}

/* T frames and U tokens have C(T + U - 1, U) paths, each of T + U symbols. */
TEST(an_even_transducer_pays_for_each_symbol_and_its_gradients_sum_to_zero)
{
    Subject subject;
    start(&subject, "decoder=transducer");
    Linear output = subject.trainer.network.transducer.output;
    clear(output.weight.values);
    clear(output.bias.values);
    subject.batch.count = 1;
    int frames = howmany(FRAMES, 4);
    double paths = tgamma(frames + TOKENS) / tgamma(TOKENS + 1) / tgamma(frames), sum = 0;
    assert_near(accumulate(&subject.trainer, &subject.config.objective, &subject.batch, 0).total,
                (frames + TOKENS) * log(VOCABULARY) - log(paths), 1e-4);
    for (int v = 0; v < VOCABULARY; v++) sum += output.bias.values.grad[v];
    assert_near(sum, 0, 1e-4);
    assert_near(output.bias.values.grad[TOKEN_PAD], (double)(frames + TOKENS) / VOCABULARY - frames,
                1e-4);
    stop(&subject);
}

TEST(a_view_adds_nothing_while_its_norm_is_zero)
{
    Subject plain, viewing;
    start(&plain, "encoder_layers=2");
    start(&viewing, "encoder_layers=2 views=parallel");
    assert_true(fabs(loss_of(&viewing) - loss_of(&plain)) > 0.01);
    clear(viewing.trainer.network.decoder.blocks[0].view.gain.values);
    clear(viewing.trainer.network.decoder.blocks[0].view.bias.values);
    assert_near(loss_of(&viewing), loss_of(&plain), 0);
    stop(&plain);
    stop(&viewing);
}

static double change_in_first_row(const char *keys)
{
    Subject subject;
    start(&subject, keys);
    const Transformer *network = &subject.trainer.network;
    Context context = context_open(1, false);
    Sequences frames = {1, (int[]){0, FRAMES}};
    Tensor encoded = transformer_encode(
        &context, network, op_input(&context, subject.batch.mel, FRAMES, subject.batch.bins),
        &frames, NULL);
    Tensor one = forced_logits(&context, network, encoded, frames, (int32_t[]){4, 5, 6},
                               (Sequences){1, (int[]){0, 3}});
    Tensor other = forced_logits(&context, network, encoded, frames, (int32_t[]){4, 5, 7},
                                 (Sequences){1, (int[]){0, 3}});
    double change = relative_error(one.data, other.data, VOCABULARY);
    context_close(&context);
    stop(&subject);
    return change;
}

TEST(later_inputs_reach_earlier_outputs_only_in_a_decoder_that_writes_at_once)
{
    assert_near(change_in_first_row("decoder=attention"), 0, 0);
    assert_true(change_in_first_row("decoder=cmlm") > 0.01);
}

TEST(a_stream_of_chunks_gives_what_one_piece_does)
{
    static const char *const encoders[] = {
        "encoder_chunk=3 encoder_context=4 encoder_layers=2 convolution_taps=5 "
        "encoder_positions=rotary stem=2d",
        "encoder_chunk=1 encoder_context=2 encoder_layers=2 subsampling=8 "
        "encoder_positions=learned",
        "encoder_chunk=4 encoder_context=1 subsampling=2 convolution_taps=15",
        "encoder_chunk=1 encoder_context=3 subsampling=8 stem=separable",
    };
    for (size_t i = 0; i < COUNT_OF(encoders); i++) {
        Subject subject;
        start(&subject, encoders[i]);
        const Transformer *network = &subject.trainer.network;
        Context context = context_open(1, false);
        Tensor mel = op_input(&context, subject.batch.mel, FRAMES, subject.batch.bins);
        Tensor whole =
            transformer_encode(&context, network, mel, &(Sequences){1, (int[]){0, FRAMES}}, NULL);
        ChunkStream stream = {0};
        int rounds = 0;
        for (int frames = 1; frames <= FRAMES; frames++) {
            int ready =
                frames < FRAMES ? chunk_stream_ready(&stream, &network->config, frames) : FRAMES;
            if (!ready) continue;
            Tensor so_far = chunk_stream_encode(&stream, &context, network,
                                                tensor_part(mel, 0, ready), frames == FRAMES);
            assert_near(
                relative_error(so_far.data, whole.data, tensor_size(so_far) / sizeof(float)), 0,
                1e-5);
            rounds++;
        }
        assert_int_equal(stream.cache.position, whole.rows);
        assert_true(rounds >= 3);
        chunk_stream_free(&stream);
        context_close(&context);
        stop(&subject);
    }
}

TEST(a_combination_that_cannot_work_is_refused_with_its_reason)
{
    static const struct {
        char *keys[2];
        const char *reason;
    } cases[] = {
        {{"source=text", "seed=1"}, "CTC"},
        {{"encoder_chunk=4", "seed=1"}, "needs encoder_context"},
        {{"views=fine", "encoder_layers=1"}, "an earlier layer"},
        {{"decoder=transducer", "views=fine"}, "no cross-attention"},
        {{"decoder=cmlm", "attention=hard"}, "the token before"},
        {{"decoder=one-pass", "decoder_positions=rotary"}, "only by position"},
        {{"decoder=one-pass", "row_length=1"}, "at least 2"},
        {{"decoder=mask-ctc", "copy=true"}, "the tokens so far"},
        {{"decoder=cmlm", "scheduled_sampling=0.1"}, "its own tokens"},
        {{"decoder=transducer", "ctc_weight=1"}, "untrained"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error;
        assert_false(train_config_load(&(TrainConfig){0}, "tiny", cases[i].keys, 2, &error));
        assert_contains(error.message, cases[i].reason);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gradients_match_finite_differences),
        cmocka_unit_test(so_do_those_of_the_decoders_that_write_at_once),
        cmocka_unit_test(an_even_transducer_pays_for_each_symbol_and_its_gradients_sum_to_zero),
        cmocka_unit_test(a_view_adds_nothing_while_its_norm_is_zero),
        cmocka_unit_test(later_inputs_reach_earlier_outputs_only_in_a_decoder_that_writes_at_once),
        cmocka_unit_test(a_stream_of_chunks_gives_what_one_piece_does),
        cmocka_unit_test(a_combination_that_cannot_work_is_refused_with_its_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
