#include "models/whisper/finetuning.h"

#include "models/whisper/training_rows.h"
#include "models/whisper/tuned_folder.h"

static const ParameterGroup parts[] = {
    {"none", ""},
    {"stem", "model.encoder.conv*"},
    {"encoder", "model.encoder.*"},
    {"decoder", "model.decoder.*"},
    {"decoder", "proj_out.*"},
    {"embeddings", "model.decoder.embed_*"},
    {"embeddings", "proj_out.*"},
    {"cross-attention", "model.decoder.*.encoder_attn*"},
    {NULL, NULL},
};

static const ParameterGroup modules[] = {
    {"q_proj", "*.q_proj.weight"},
    {"k_proj", "*.k_proj.weight"},
    {"v_proj", "*.v_proj.weight"},
    {"out_proj", "*.out_proj.weight"},
    {"fc1", "*.fc1.weight"},
    {"fc2", "*.fc2.weight"},
    {NULL, NULL},
};

static bool admit(const Model *model, bool translate, Error *error)
{
    const TransformerConfig *shape = &model->network->config;
    if (model->tokens.first_time + shape->encoder.positions >= shape->vocabulary)
        return FAIL(error, ASR_ERROR_FORMAT,
                    "its vocabulary lacks timestamps for the whole window");
    return model->multilingual || !translate ||
           FAIL(error, ASR_ERROR_USAGE, "has no token for translation; use a model without .en");
}

const Finetuning whisper_finetuning = {
    .name = "Whisper",
    .parts = parts,
    .modules = modules,
    .special_tokens = WHISPER_SPECIAL_ROWS,
    .admit = admit,
    .make_rows = whisper_make_rows,
    .spell_token = whisper_spell_token,
    .write_folder = whisper_write_folder,
};
