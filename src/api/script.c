/* Alignment. */
#include <stdlib.h>

#include "align/align.h"
#include "align/unspoken.h"
#include "api/status.h"
#include "api/transcript.h"
#include "base/text/text_file.h"
#include "decode/settings.h"
#include "diarize/label.h"
#include "transcript/fit_words.h"

struct asr_script {
    Reference reference;
    char *name;
    bool is_used;
};

static asr_script *create(const char *name, bool verbatim, Error *error)
{
    asr_script *script = allocate(1, sizeof *script, error);
    if (!script) return NULL;
    script->reference.is_script = !verbatim;
    script->name = text_format(error, "%s", name);
    if (script->name) return script;
    free(script);
    return NULL;
}

static asr_status keep_if(bool ok, asr_script **script, const Error *cause, asr_error *error)
{
    if (!ok) {
        asr_script_free(*script);
        *script = NULL;
    }
    return api_status(ok, cause, error);
}

asr_status asr_script_read(const char *path, bool verbatim, asr_script **script, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    *script = create(path, verbatim, &cause);
    bool ok = *script && reference_read(&(*script)->reference, (*script)->name, &cause);
    return keep_if(ok, script, &cause, error);
}

asr_status asr_script_parse(const void *bytes, size_t size, const char *name, bool verbatim,
                            asr_script **script, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    Buffer text = {0};
    *script = create(name, verbatim, &cause);
    bool ok = *script && text_file_parse(bytes, size, name, CUES_MAX_FILE_BYTES, &text, &cause);
    if (!ok) buffer_free(&text);
    ok = ok && reference_parse(&(*script)->reference, text.data, (*script)->name, &cause);
    return keep_if(ok, script, &cause, error);
}

const char *asr_script_text(const asr_script *script)
{
    return script->reference.content;
}

const asr_format *asr_script_format(const asr_script *script)
{
    const Format *format = align_own_format(&script->reference);
    return format ? &format->public : NULL;
}

asr_status asr_script_set_options(asr_script *script, asr_options *options, asr_error *error)
{
    Error cause;
    script->reference.audio_start = options->start;
    return api_status(align_set_options(options, settings_given(options, "task"), &cause), &cause,
                      error);
}

static bool hear(Reference *reference, const Transcript *heard, Error *error)
{
    for (const Segment *segment = heard->segments.first; segment; segment = segment->next) {
        Segment *worded = segment_copy_with_words(&segment->public, error);
        if (!worded) return false;
        reference_add_hypothesis(reference, &worded->public);
        segment_free(worded);
    }
    return true;
}

static bool align(asr_script *script, const Transcript *heard, asr_transcript *aligned,
                  Error *error)
{
    if (script->is_used)
        return FAIL(error, ASR_ERROR_USAGE, "%s: already aligned; read it again", script->name);
    script->is_used = aligned->is_aligned = true;
    Reference *reference = &script->reference;
    Transcript *value = &aligned->value;
    if (!hear(reference, heard, error) ||
        !align_transcript(reference, &heard->summary, value, error) ||
        !transcript_set_source(value, heard->audio, heard->id, error))
        return false;
    if (heard->summary.turn_count) return label_by_turns(value, error);
    aligned->own_format = align_own_format(reference);
    aligned->retimed = reference->retimed;
    reference->retimed = NULL;
    return true;
}

asr_status asr_script_align(asr_script *script, const asr_transcript *heard,
                            asr_transcript **aligned, asr_error *error)
{
    USE_PLAIN_LOCALE;
    Error cause;
    bool ok = asr_transcript_create(0, aligned, &cause) == ASR_OK &&
              align(script, &heard->value, *aligned, &cause);
    if (!ok) {
        asr_transcript_free(*aligned);
        *aligned = NULL;
    }
    return api_status(ok, &cause, error);
}

double asr_script_matched(const asr_script *script)
{
    return script->reference.matched_share;
}

void asr_script_report(const asr_script *script, const char *audio, asr_notify *notify, void *user)
{
    const Reference *reference = &script->reference;
    if (!reference->is_timed) return;
    Notes notes = {notifier_report, &(Notifier){notify, user}};
    unspoken_report(reference, script->name, audio, notes);
    if (reference->belongs && reference->matched_share >= 0.5) return;
    Error warning;
    error_set(&warning, ASR_OK,
              "warning: only %d%% of %s was heard in %s%s; check that they belong together, or "
              "try -l or a larger model",
              (int)(100 * reference->matched_share), script->name, audio,
              reference->belongs && reference->is_script ? "" : ", so most times are guesses");
    notes_report(notes, &warning);
}

void asr_script_free(asr_script *script)
{
    if (!script) return;
    reference_free(&script->reference);
    free(script->name);
    free(script);
}
