#include "server/speakers/diarized.h"

#include <math.h>
#include <string.h>

#include "base/options/speaker_count.h"
#include "server/shapes.h"

typedef struct {
    char text[32];
} SpeakerLetters;

/* As a spreadsheet's columns are named, from 0 to 701. */
static SpeakerLetters letters_of(int index)
{
    SpeakerLetters letters = {{(char)('A' + index % 26)}};
    if (index >= 26) letters = (SpeakerLetters){{(char)('A' + index / 26 - 1), letters.text[0]}};
    return letters;
}

/* Empty for a speaker who has a name. */
static SpeakerLetters letters_for(const char *speaker, const KnownSpeakers *known)
{
    for (int number = 1, index = 0; number <= MAX_SPEAKERS; number++, index++) {
        SpeakerLetters numbered;
        snprintf(numbered.text, sizeof numbered.text, SPEAKER_NAME, number);
        while (known_speakers_have(known, letters_of(index).text)) index++;
        if (strcmp(numbered.text, speaker) == 0 && !known_speakers_have(known, speaker))
            return letters_of(index);
    }
    return (SpeakerLetters){""};
}

json_t *diarized_segment(const asr_segment *segment, const KnownSpeakers *known)
{
    const char *speaker = segment->speaker ? segment->speaker : "";
    SpeakerLetters letters = letters_for(speaker, known);
    Buffer text = {0};
    shape_append_text(&text, segment->text, false);
    json_t *described =
        text.failed ? NULL
                    : json_pack("{ss so sf sf ss ss}", "type", "transcript.text.segment", "id",
                                json_sprintf(SEGMENT_ID, segment->id), "start",
                                shape_seconds(segment->start), "end", shape_seconds(segment->end),
                                "speaker", *letters.text ? letters.text : speaker, "text",
                                buffer_text(&text));
    buffer_free(&text);
    return described;
}

json_t *diarized_usage(double duration)
{
    return json_pack("{ss sI}", "type", "duration", "seconds", (json_int_t)ceil(duration));
}
