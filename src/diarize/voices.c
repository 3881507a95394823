#include "diarize/voices.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text/utf8.h"
#include "data/folders/recordings.h"
#include "diarize/analysis.h"
#include "frontend/audio/audio.h"

/* In seconds. */
enum { LONGEST_SAMPLE = 60, LEAST_SPEECH = 1 };

/* A likeness that rests on d seconds must exceed the embedder's threshold by this over sqrt(d),
 * since it is the less sure. */
#define SHORTNESS_MARGIN 0.15

static bool hear_sample(VoiceAnalysis *analysis, const char *path, Error *error)
{
    AudioReader *reader = audio_open(path, error);
    float samples[ASR_SAMPLE_RATE / 4];
    bool ok = reader;
    for (size_t count = 1, left = (size_t)LONGEST_SAMPLE * ASR_SAMPLE_RATE; ok && count && left;
         left -= count) {
        ok = audio_read(reader, samples, MIN(left, COUNT_OF(samples)), &count, error);
        if (ok) buffer_append(&analysis->samples, samples, count * sizeof *samples);
    }
    audio_close(reader);
    while (ok && analysis_ready(analysis, true)) ok = analysis_step(analysis, true, error);
    return ok;
}

static bool take_main_speaker(const Evidence *evidence, Voiceprint *print, Error *error)
{
    Clustering clustering;
    bool ok = clustering_find(&clustering, evidence, NULL, (SpeakerCount){1, MAX_SPEAKERS}, error);
    int longest = 0;
    for (int s = 1; ok && s < clustering.count; s++) {
        if (clustering.prints[s].seconds > clustering.prints[longest].seconds) longest = s;
    }
    for (size_t i = 0; ok && i < evidence_count(evidence); i++) {
        if (clustering.assignments[i].speaker == longest) voiceprint_add(print, evidence, i, 1);
    }
    clustering_free(&clustering);
    return ok;
}

static bool check_name(const char *name, const char *path, Error *error)
{
    size_t size = strlen(name);
    bool plain = name[strspn(name, " ")] && size <= MAX_VOICE_NAME && utf8_valid(name, size);
    for (size_t i = 0; i < size; i++) plain &= (unsigned char)name[i] >= ' ';
    return plain || FAIL(error, ASR_ERROR_USAGE,
                         "%s: its speaker's name must be one line of UTF-8, of 1 to %d bytes", path,
                         MAX_VOICE_NAME);
}

bool voices_add(KnownVoice **voices, SpeakerNetworks *networks, const char *name, const char *path,
                Error *error)
{
    KnownVoice *voice = check_name(name, path, error) ? allocate(1, sizeof *voice, error) : NULL;
    if (!voice) return false;
    VoiceAnalysis analysis = analysis_start(networks);
    voice->name = text_format(error, "%s", name);
    voice->print = voiceprints_create(1, networks->dimensions, error);
    bool ok = voice->name && voice->print && hear_sample(&analysis, path, error) &&
              take_main_speaker(&analysis.evidence, voice->print, error) &&
              (voice->print->seconds >= LEAST_SPEECH ||
               FAIL(error, ASR_ERROR_FORMAT,
                    "%s: has less than a second of speech; a voice needs about ten", path));
    analysis_free(&analysis);
    if (!ok) {
        voices_free(voice);
        return false;
    }
    voice->next = *voices;
    *voices = voice;
    return true;
}

static void keep_fault(void *user, const Error *note)
{
    if (note->status != ASR_OK) *(Error *)user = *note;
}

bool voices_add_folder(KnownVoice **voices, SpeakerNetworks *networks, const char *folder,
                       Progress progress, Error *error)
{
    PathList found = {0};
    size_t faults = 0, prefix = strlen(folder) + strlen(path_separator(folder));
    bool ok = recordings_find(folder, NULL, &found, (Notes){keep_fault, error}, &faults, error) &&
              !faults &&
              ((found.count && found.count <= MAX_VOICE_SAMPLES) ||
               FAIL(error, ASR_ERROR_USAGE,
                    "%s: holds %zu recordings; it needs from 1 to %d samples, such as Ada.wav",
                    folder, found.count, MAX_VOICE_SAMPLES));
    for (size_t i = 0; ok && i < found.count; i++) {
        const char *inner = found.items[i] + prefix, *slash = strchr(inner, '/');
        size_t length = slash ? (size_t)(slash - inner) : path_recording_stem_length(inner);
        char *name = text_format(error, "%.*s", (int)length, inner);
        ok = name && voices_add(voices, networks, name, found.items[i], error) &&
             progress_report(progress, "hearing the samples of voices", 0, 0, error);
        free(name);
    }
    path_list_free(&found);
    return ok;
}

void voices_free(KnownVoice *voices)
{
    while (voices) {
        KnownVoice *next = voices->next;
        free(voices->name);
        free(voices->print);
        free(voices);
        voices = next;
    }
}

/* Above 0 if they are sure enough to be one person. */
static double match_margin(const Voiceprint *a, const Voiceprint *b, const Evidence *evidence)
{
    return voiceprint_likeness(a, b, evidence->dimensions) - evidence->scale.known_voice -
           SHORTNESS_MARGIN / sqrt(fmin(a->seconds, b->seconds));
}

void voices_recognize(const KnownVoice *const *lists, size_t list_count,
                      const Clustering *clustering, const Evidence *evidence, const char **names)
{
    double margins[MAX_SPEAKERS] = {0};
    for (int s = 0; s < clustering->count; s++) {
        names[s] = NULL;
        for (size_t i = 0; clustering->prints[s].count && i < list_count; i++) {
            for (const KnownVoice *voice = lists[i]; voice; voice = voice->next) {
                double margin = match_margin(&clustering->prints[s], voice->print, evidence);
                if (margin > margins[s]) names[s] = voice->name;
                margins[s] = fmax(margins[s], margin);
            }
        }
        /* Whoever loses a name does not take their second best, which would be a guess. */
        for (int other = 0; names[s] && other < s; other++) {
            if (names[other] && strcmp(names[other], names[s]) == 0)
                names[margins[s] > margins[other] ? other : s] = NULL;
        }
    }
}
