#include "server/speakers/known_speakers.h"

#include <fnmatch.h>
#include <openssl/evp.h>
#include <string.h>
#include <sys/param.h>

enum { MOST_HEADER = 256, DECODED_AT_ONCE = 4096, DECODER_HOLDS = 80 };
enum { HEARD_SECONDS = 60 }; /* of a sample, by the library */

static bool check_room(int count, const char *field, Fault *fault)
{
    return count < MOST_KNOWN_SPEAKERS ||
           REFUSE(fault, FAULT_REQUEST, field, "%s: more than the limit of %d", field,
                  MOST_KNOWN_SPEAKERS);
}

bool known_speakers_take_name(KnownSpeakers *known, bool is_new, const char *bytes, size_t size,
                              Fault *fault)
{
    if (is_new && !check_room(known->names, KNOWN_NAMES, fault)) return false;
    known->names += is_new;
    char *name = known->items[known->names - 1].name;
    size_t length = strlen(name);
    if (length + size > MOST_KNOWN_NAME || memchr(bytes, '\0', size)) {
        return REFUSE(fault, FAULT_REQUEST, KNOWN_NAMES, "%s: a name is text of at most %d bytes",
                      KNOWN_NAMES, MOST_KNOWN_NAME);
    }
    memcpy(name + length, bytes, size);
    return true;
}

static bool refuse_url(Fault *fault)
{
    return REFUSE(fault, FAULT_REQUEST, KNOWN_REFERENCES,
                  "%s: each must be a data URL, such as data:audio/wav;base64,UklGR...",
                  KNOWN_REFERENCES);
}

static bool write_sample(KnownSpeakers *known, const uint8_t *bytes, int size, Fault *fault)
{
    return spool_write(&known->items[known->samples - 1].sample, bytes, (size_t)size, fault);
}

static bool end_sample(KnownSpeakers *known, Fault *fault)
{
    if (!known->samples) return true;
    uint8_t rest[DECODER_HOLDS];
    int size = 0;
    bool whole = known->decoder && EVP_DecodeFinal(known->decoder, rest, &size) == 1;
    EVP_ENCODE_CTX_free(known->decoder);
    known->decoder = NULL;
    buffer_truncate(&known->header, 0);
    return whole ? write_sample(known, rest, size, fault) : refuse_url(fault);
}

static bool begin_sample(KnownSpeakers *known, Fault *fault)
{
    if (!end_sample(known, fault) || !check_room(known->samples, KNOWN_REFERENCES, fault))
        return false;
    if (!spool_open(&known->items[known->samples].sample, fault)) return false;
    known->samples++;
    return true;
}

/* Moves `*bytes` past what belongs to the header. */
static bool take_header(KnownSpeakers *known, const char **bytes, size_t *size, Fault *fault)
{
    const char *comma = memchr(*bytes, ',', *size);
    size_t length = comma ? (size_t)(comma + 1 - *bytes) : *size;
    if (known->header.size + length > MOST_HEADER) return refuse_url(fault);
    buffer_append(&known->header, *bytes, length);
    *bytes += length;
    *size -= length;
    if (!comma) return true;
    if (fnmatch("data:*;base64,", buffer_text(&known->header), FNM_CASEFOLD) != 0)
        return refuse_url(fault);
    known->decoder = EVP_ENCODE_CTX_new();
    if (known->decoder) EVP_DecodeInit(known->decoder);
    return known->decoder || REFUSE_MEMORY(fault);
}

bool known_speakers_take_sample(KnownSpeakers *known, bool is_new, const char *bytes, size_t size,
                                Fault *fault)
{
    if ((is_new && !begin_sample(known, fault)) ||
        (!known->decoder && !take_header(known, &bytes, &size, fault)))
        return false;
    for (size_t done = 0; done < size; done += DECODED_AT_ONCE) {
        uint8_t decoded[DECODED_AT_ONCE + DECODER_HOLDS];
        int count = 0;
        if (EVP_DecodeUpdate(known->decoder, decoded, &count, (const uint8_t *)bytes + done,
                             (int)MIN(size - done, DECODED_AT_ONCE)) < 0)
            return refuse_url(fault);
        if (!write_sample(known, decoded, count, fault)) return false;
    }
    return true;
}

bool known_speakers_end(KnownSpeakers *known, Fault *fault)
{
    return end_sample(known, fault) &&
           (known->names == known->samples ||
            REFUSE(fault, FAULT_REQUEST, KNOWN_NAMES,
                   "%s: %d given, and %d in %s; give one name for each", KNOWN_NAMES, known->names,
                   known->samples, KNOWN_REFERENCES));
}

bool known_speakers_blame(const KnownSpeakers *known, Fault *fault)
{
    Error cause = fault->error;
    for (int i = 0; i < known->samples; i++) {
        size_t length = strlen(known->items[i].sample.path);
        if (strncmp(cause.message, known->items[i].sample.path, length) != 0 ||
            cause.message[length] != ':')
            continue;
        return !REFUSE(fault, FAULT_REQUEST, KNOWN_REFERENCES, "known speaker %d%s", i + 1,
                       cause.message + length);
    }
    return false;
}

/* The library's errors are left unclassified. */
static bool decode_sample(const Spool *sample, Spool *wav, Fault *fault)
{
    asr_audio *audio = NULL;
    float samples[ASR_SAMPLE_RATE / 4];
    bool ok = asr_audio_open(NULL, sample->path, &audio, &fault->error) == ASR_OK &&
              spool_open_wav(wav, 1, fault);
    for (size_t count = 1, left = (size_t)HEARD_SECONDS * ASR_SAMPLE_RATE; ok && count && left;
         left -= count) {
        ok = !asr_audio_read(audio, samples, MIN(left, COUNT_OF(samples)), &count, &fault->error) &&
             spool_write(wav, samples, count * sizeof *samples, fault);
    }
    asr_audio_free(audio);
    return ok;
}

bool known_speakers_decode(KnownSpeakers *known, Fault *fault)
{
    for (int i = 0; i < known->samples; i++) {
        Spool wav = {0};
        bool ok = decode_sample(&known->items[i].sample, &wav, fault);
        if (!ok && !fault->kind && !known_speakers_blame(known, fault))
            fault_classify(fault, FAULT_SERVER, NULL);
        spool_close(&known->items[i].sample);
        known->items[i].sample = wav;
        if (!ok) return false;
    }
    return true;
}

bool known_speakers_have(const KnownSpeakers *known, const char *name)
{
    for (int i = 0; i < known->names; i++) {
        if (strcmp(known->items[i].name, name) == 0) return true;
    }
    return false;
}

void known_speakers_free(KnownSpeakers *known)
{
    for (int i = 0; i < known->samples; i++) spool_close(&known->items[i].sample);
    EVP_ENCODE_CTX_free(known->decoder);
    buffer_free(&known->header);
}
