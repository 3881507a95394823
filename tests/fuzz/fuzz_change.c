/* The input is a change from the editor's page. What comes of it must be written in every format,
 * and its JSON must be read again. */
#include <string.h>

#include "edit/draft.h"
#include "tests/fuzz/input.h"
#include "transcript/readers/read.h"

#define FORMAT_ADDRESS(name) &format_##name,

static const char talk[] =
    "{\"segments\":[{\"start\":1,\"end\":2,\"speaker\":\"A\",\"text\":\" One.\"}],"
    "\"turns\":[{\"start\":0.5,\"end\":2.5,\"speaker\":\"A\"}]}";

static void write_all(const TranscriptDraft *draft)
{
    static const Format *const formats[] = {EACH_FORMAT(FORMAT_ADDRESS)};
    for (size_t i = 0; i < COUNT_OF(formats); i++) {
        Error error;
        Buffer out = {0};
        Transcript again = {0};
        if (!draft_write(draft, formats[i], NULL, &out, &error)) abort();
        if (formats[i] == &format_json &&
            !transcript_parse(out.data, out.size, "saved", &again, &error))
            abort();
        transcript_free(&again);
        buffer_free(&out);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error error;
    TranscriptDraft draft = {0};
    if (!transcript_parse(talk, strlen(talk), "talk", &draft.transcript, &error)) abort();
    json_t *change = json_parse_object((const char *)data, size, "change", &error);
    if (change && draft_recall(&draft, change, &error) &&
        draft_change(&draft, change, &(bool){false}, &error))
        write_all(&draft);
    json_decref(change);
    draft_free(&draft);
    return 0;
}
