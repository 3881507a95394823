#include "tests/support/parakeets.h"

const char *parakeet_folder(ParakeetKind kind)
{
    static const char *const folders[] = {RANDOM_PARAKEET_TDT, RANDOM_PARAKEET_RNNT,
                                          RANDOM_PARAKEET_CTC};
    return folders[kind];
}

const Model *random_parakeet(ParakeetKind kind, bool quantized)
{
    static Model models[PARAKEET_KINDS][2];
    Model *model = &models[kind][quantized];
    if (model->tokenizer) return model;
    Error error;
    use_scratch_cache();
    assert_ok(model_open(model, parakeet_folder(kind), quantized, (Progress){0}, &error), error);
    return model;
}

const char *copy_parakeet(ParakeetKind kind)
{
    char *source = realpath(parakeet_folder(kind), NULL);
    assert_non_null(source);
    assert_int_equal(run_shell("rm -rf parakeet && cp -r '%s' parakeet", source).status, 0);
    free(source);
    return scratch_path("parakeet");
}
