#include "server/fault.h"

static const struct {
    unsigned status;
    const char *type, *code;
} kinds[] = {
    [FAULT_REQUEST] = {400, "invalid_request_error", "invalid_request"},
    [FAULT_AUDIO] = {400, "invalid_request_error", "invalid_audio"},
    [FAULT_KEY] = {401, "invalid_request_error", "invalid_api_key"},
    [FAULT_ORIGIN] = {403, "invalid_request_error", "forbidden_origin"},
    [FAULT_PATH] = {404, "invalid_request_error", "not_found"},
    [FAULT_MODEL] = {404, "invalid_request_error", "model_not_found"},
    [FAULT_UPGRADE] = {426, "invalid_request_error", "upgrade_required"},
    [FAULT_EMPTY_COMMIT] = {400, "invalid_request_error", "input_audio_buffer_commit_empty"},
    [FAULT_IDLE] = {408, "invalid_request_error", "idle_timeout"},
    [FAULT_METHOD] = {405, "invalid_request_error", "method_not_allowed"},
    [FAULT_SIZE] = {413, "invalid_request_error", "upload_too_large"},
    [FAULT_DURATION] = {413, "invalid_request_error", "audio_too_long"},
    [FAULT_BUSY] = {429, "rate_limit_error", "queue_full"},
    [FAULT_SERVER] = {500, "server_error", "internal_error"},
    [FAULT_FILE] = {500, "server_error", "file_error"},
    [FAULT_DRAINING] = {503, "server_error", "shutting_down"},
};

void fault_classify(Fault *fault, FaultKind kind, const char *field)
{
    fault->kind = kind;
    fault->field = field;
    if (kind != FAULT_SERVER) return;
    fprintf(stderr, "asr: %s\n", fault->error.message);
    error_set(&fault->error, fault->error.status, "the server failed; its log has the cause");
}

bool fault_set_option(Fault *fault, const char *field, asr_options *options, const char *name,
                      const char *value)
{
    return asr_options_set(options, name, value, &fault->error) == ASR_OK ||
           BLAME_OPTION(fault, field);
}

unsigned fault_status(const Fault *fault)
{
    return kinds[fault->kind].status;
}

json_t *fault_describe(const Fault *fault)
{
    return json_pack("{ss ss ss? ss}", "message", fault->error.message, "type",
                     kinds[fault->kind].type, "param", fault->field, "code",
                     kinds[fault->kind].code);
}
