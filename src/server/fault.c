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
