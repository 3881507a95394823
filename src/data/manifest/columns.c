#include "data/manifest/columns.h"

#include <string.h>

static const ColumnName names[] = {
    {"id", COLUMN_ID},
    {"audio", COLUMN_AUDIO},
    {"text", COLUMN_TEXT},
    {"predtext", COLUMN_PREDICTION},
    {"speaker", COLUMN_SPEAKER},
    {"language", COLUMN_LANGUAGE},
    {"translation", COLUMN_TRANSLATION},
    {"channel", COLUMN_CHANNEL},
    {"audiotrack", COLUMN_TRACK}, /* "track" is a song's, in many tables */
    {"samplerate", COLUMN_SAMPLE_RATE},
    {"source", COLUMN_SOURCE},

    {"uttid", COLUMN_ID},
    {"utteranceid", COLUMN_ID},
    {"audiofilepath", COLUMN_AUDIO},
    {"audiopath", COLUMN_AUDIO},
    {"audiofile", COLUMN_AUDIO},
    {"filename", COLUMN_AUDIO},
    {"path", COLUMN_AUDIO},
    {"filepath", COLUMN_AUDIO},
    {"file", COLUMN_AUDIO},
    {"wav", COLUMN_AUDIO},
    {"wavfilename", COLUMN_AUDIO},
    {"transcription", COLUMN_TEXT},
    {"transcript", COLUMN_TEXT},
    {"sentence", COLUMN_TEXT},
    {"speakerid", COLUMN_SPEAKER},
    {"clientid", COLUMN_SPEAKER},
    {"lang", COLUMN_LANGUAGE},
    {"locale", COLUMN_LANGUAGE},
    {"channelid", COLUMN_CHANNEL},
    {"channelindex", COLUMN_CHANNEL},
    {"channelnumber", COLUMN_CHANNEL},
    {"audiochannel", COLUMN_CHANNEL},
    {"chan", COLUMN_CHANNEL},
    {"samplingrate", COLUMN_SAMPLE_RATE},
    {"sr", COLUMN_SAMPLE_RATE},
};

const ColumnName *column_named(TextSpan name, bool has_source)
{
    char plain[24];
    size_t size = 0;
    name = span_trim(name);
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
        if (span_starts_with((TextSpan){name.data + i, name.size - i}, "\u00a0")) {
            i++;
        } else if ((c >= 'a' && c <= 'z') || !strchr(" _-\"#()[]", c)) {
            if (size == sizeof plain - 1) return NULL;
            plain[size++] = c;
        }
    }
    plain[size] = '\0';
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (plain[0] == names[i].name[0] && strcmp(plain, names[i].name) == 0)
            return has_source || names[i].column != COLUMN_SOURCE ? &names[i] : NULL;
    }
    return NULL;
}

const char *column_title(ManifestColumn column)
{
    return column == COLUMN_PREDICTION ? "pred_text" : names[column].name;
}
