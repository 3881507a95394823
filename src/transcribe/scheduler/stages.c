#include "transcribe/scheduler/stages.h"

#include "transcribe/language/handover.h"
#include "transcribe/review/credibility.h"
#include "transcribe/review/fallback.h"
#include "transcribe/review/review.h"
#include "transcribe/segments/chinese_script.h"
#include "transcribe/segments/sentences.h"

/* The window's frames may by now be in several spans. */
static void give_away(Lane *lane, const ModelSet *models, int span_count,
                      const ModelLanguage *before)
{
    AudioSpan *span = lane->span;
    span->busy = false;
    span->opinion = !slot_expects_speech(&lane->slot)                ? OPINION_NOISE
                    : lane->slot.no_speech_prob < DOUBTING_NO_SPEECH ? OPINION_SPEECH
                                                                     : OPINION_NONE;
    for (int i = 0; i < span_count && lane->job->error.status == ASR_OK; i++, span = span->next)
        handover_choose(span, models, span_count == 1 ? &lane->slot.languages[0] : NULL, before);
}

/* Returns the language to write the window in, or NULL if the lane has given it back. */
static const ModelLanguage *settle_language(Lane *lane, Workspace workspace)
{
    const Slot *slot = &lane->slot;
    Job *job = lane->job;
    AudioSpan *span = lane->span;
    if (span->owner) return handover_settle_language(slot, span);
    bool like_speech = slot_expects_speech(slot);
    if (!job->has_heard_speech) job->first_languages = slot->languages[0];
    job->has_heard_speech |= like_speech;
    if (!job->follows_language && !job->hands_over)
        return job_learn_language(job, span, slot->window.language, like_speech)
                   ? slot->window.language
                   : NULL;
    const ModelLanguage *before = span->language ? span->language : job->current_language;
    LanguageRuns runs = job->follows_language ? language_follow(workspace.prober, slot, before)
                                              : (LanguageRuns){1, {{0, slot->window.language}}};
    bool kept = job_assign_languages(job, span, &runs, like_speech);
    if (job->hands_over) give_away(lane, workspace.models, runs.count, before);
    return kept && !job->hands_over ? span->language : NULL;
}

bool stages_start(Lane *lane, const Window *window, Workspace workspace, Error *error)
{
    Slot *slot = &lane->slot;
    Context *context = workspace.prober->context;
    lane->waiting = slot->model->family->places_tokens;
    if (lane->waiting) {
        slot->window = *window;
        return true;
    }
    Attempt attempt = fallback_first_attempt(slot->model, window);
    if (!slot_start(slot, context, window, attempt, error)) return false;
    if (window->language || !context_ok(context)) return true;
    const ModelLanguage *language = settle_language(lane, workspace);
    if (!language) lane->job = NULL;
    if (!language || language == slot->window.language) return true;
    slot->window.language = language;
    return slot_retry(slot, context, attempt, error);
}

/* Its own timestamps divide the text, and words are timed only if they are wanted. */
static bool segment_unchecked(Slot *slot, Coverage coverage, Workspace workspace,
                              SegmentQueue *segments, Error *error)
{
    const Model *model = slot->model;
    if (!segments_from_result(model, &slot->window, &slot->result, coverage, segments, error))
        return false;
    if (!segments->first || !slot->window.settings->word_times) return true;
    Alignment alignment = {0};
    words_list_tokens(model, segments, &alignment);
    align_tokens(slot, workspace.prober->batch, workspace.prober->context, &alignment);
    return !context_ok(workspace.prober->context) ||
           words_attach(model, &slot->window, &alignment, segments, error);
}

static bool add_sentences(const Slot *slot, Context *context, const Alignment *whole, TextPart text,
                          SegmentQueue *segments, Error *error)
{
    Window window = slot->window;
    window.mel = mel_part(window.mel, text.frames.begin, text.frames.end);
    Alignment part;
    bool is_whole =
        text.end - text.first == whole->count && window.mel.count == slot->window.mel.count;
    if (!is_whole) alignment_part(whole, text.first, text.end, text.frames, context, &part);
    return !context_ok(context) ||
           sentences_from_alignment(slot->model, &window, &slot->result, is_whole ? whole : &part,
                                    segments, error);
}

static bool segment_checked(const Slot *slot, const Verdict *verdict, Context *context,
                            SegmentQueue *segments, Error *error)
{
    bool ok = true;
    for (int i = 0; ok && i < verdict->part_count; i++)
        ok = add_sentences(slot, context, &verdict->alignment, verdict->parts[i], segments, error);
    /* The parts are of one window. */
    for (Segment *segment = segments->first; segment; segment = segment->next)
        segment->public.seek = segments->first->public.seek;
    return ok && segments_list_alternatives(slot->model, &slot->window, &slot->result,
                                            verdict->coverage, segments, error);
}

static bool segment_streamed(const Slot *slot, const Verdict *verdict, SegmentQueue *segments,
                             Error *error)
{
    if (!verdict->part_count) return true;
    const Alignment *whole = &verdict->alignment;
    int first = verdict->parts[0].first, begin = verdict->parts[0].frames.begin;
    Window window = slot->window;
    window.mel = mel_part(window.mel, begin, verdict->parts[0].frames.end);
    Alignment part = {.count = verdict->parts[0].end - first};
    for (int i = 0; i < part.count; i++) {
        part.tokens[i] = whole->tokens[first + i];
        part.probabilities[i] = whole->probabilities[first + i];
        part.gaps[i] = whole->gaps[first + i];
    }
    for (int i = 0; i <= part.count; i++)
        part.frames[i] = MIN(MAX(whole->frames[first + i] - begin, 0), window.mel.count);
    return segments_add(slot->model, &window, &slot->result, part.tokens, part.count, segments,
                        error) &&
           (!segments->first || !window.settings->word_times ||
            words_attach(slot->model, &window, &part, segments, error));
}

/* In live text, what stands is also committed. */
static bool make_segments(Slot *slot, const Verdict *verdict, Live *live, Workspace workspace,
                          SegmentQueue *segments, Error *error)
{
    const Model *model = slot->model;
    const Alignment *alignment = &verdict->alignment;
    bool ok = true;
    switch (verdict->kind) {
    case VERDICT_UNCHECKED:
        ok = segment_unchecked(slot, verdict->coverage, workspace, segments, error);
        if (live) live_end_round(live, model, NULL, 0, slot->window.mel);
        break;
    case VERDICT_CHECKED:
        ok = segment_checked(slot, verdict, workspace.prober->context, segments, error);
        if (live)
            live_end_round(live, model, alignment, verdict->coverage.tokens, slot->window.mel);
        break;
    case VERDICT_STREAMED:
        ok = segment_streamed(slot, verdict, segments, error);
        live_end_streamed_round(live, model, alignment, verdict->coverage.tokens);
        break;
    case VERDICT_RETRY:
        break;
    }
    return ok && (!model->family->mixes_scripts ||
                  segments_unify_script(workspace.chinese, model, &slot->window, segments, error));
}

bool stages_run(Lane *lane, Workspace workspace, Error *error)
{
    Slot *slot = &lane->slot;
    Context *context = workspace.prober->context;
    Live *live = slot->window.settings->live_frames ? &lane->job->live : NULL;
    Verdict verdict;
    ArenaMark mark = context->arena.top;
    bool ok = review_window(&(Review){slot, &lane->kept, live, workspace.prober}, &verdict, error);
    if (ok && verdict.kind == VERDICT_RETRY) return slot_retry(slot, context, verdict.next, error);
    AudioSpan *span = lane->span;
    if (ok && span->main_language && context_ok(context) &&
        !handover_trial_passed(span, &verdict.alignment, slot->window.mel)) {
        span->handover = HANDOVER_OTHER;
        span->busy = false;
        arena_pop_to(&context->arena, mark);
        return true;
    }
    if (ok) job_note_model(lane->job, slot->model);
    SegmentQueue segments = {0};
    ok = ok &&
         (!context_ok(context) || make_segments(slot, &verdict, live, workspace, &segments, error));
    for (int i = 0; ok && i < verdict.left_out_count; i++)
        job_leave_out(lane->job, mel_part(slot->window.mel, verdict.left_out[i].begin,
                                          verdict.left_out[i].end));
    if (ok && context_ok(context))
        job_finish_window(lane->job, lane->span, &slot->result, verdict.coverage, verdict.failed,
                          &segments);
    segments_free(&segments);
    arena_pop_to(&context->arena, mark);
    return ok;
}
