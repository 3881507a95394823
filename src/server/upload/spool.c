#include "server/upload/spool.h"

#include <string.h>

#include "base/file.h"

bool spool_open(Spool *spool, Fault *fault)
{
    spool->stream = file_open_scratch(&fault->error);
    if (!spool->stream) return BLAME(fault, FAULT_SERVER, NULL);
    snprintf(spool->path, sizeof spool->path, "/proc/self/fd/%d", fileno(spool->stream));
    return true;
}

bool spool_write(Spool *spool, const void *bytes, size_t size, Fault *fault)
{
    if (fwrite(bytes, 1, size, spool->stream) == size && fflush(spool->stream) == 0) return true;
    error_set_errno(&fault->error, "an upload", "write it to the temporary folder");
    return BLAME(fault, FAULT_SERVER, NULL);
}

/* Its sizes say that it goes on to the end of the file. Every target is little-endian. */
bool spool_open_wav(Spool *spool, int channels, Fault *fault)
{
    enum { FORMAT_BYTES = 16, FLOATS = 3, BITS = 32 };
    uint16_t frame = (uint16_t)(channels * sizeof(float));
    struct {
        char riff[4];
        uint32_t size;
        char wave[4], format[4];
        uint32_t format_size;
        uint16_t encoding, channels;
        uint32_t rate, bytes_per_second;
        uint16_t frame, bits;
        char data[4];
        uint32_t data_size;
    } header = {{'R', 'I', 'F', 'F'},
                UINT32_MAX,
                {'W', 'A', 'V', 'E'},
                {'f', 'm', 't', ' '},
                FORMAT_BYTES,
                FLOATS,
                (uint16_t)channels,
                ASR_SAMPLE_RATE,
                ASR_SAMPLE_RATE * (uint32_t)frame,
                frame,
                BITS,
                {'d', 'a', 't', 'a'},
                UINT32_MAX};
    return spool_open(spool, fault) && spool_write(spool, &header, sizeof header, fault);
}

void spool_blame(const Spool *spool, const char *name, const char *field, Fault *fault)
{
    Error cause = fault->error;
    size_t length = strlen(spool->path);
    bool is_request = cause.status == ASR_ERROR_USAGE, is_audio = cause.status == ASR_ERROR_FORMAT;
    bool is_named = length && strncmp(cause.message, spool->path, length) == 0;
    if (is_named && (is_request || is_audio))
        error_set(&fault->error, cause.status, "%.200s%s", name, cause.message + length);
    fault_classify(fault,
                   is_request ? FAULT_REQUEST
                   : is_audio ? FAULT_AUDIO
                              : FAULT_SERVER,
                   is_audio || is_named ? field : NULL);
}

void spool_close(Spool *spool)
{
    if (spool->stream) fclose(spool->stream);
    *spool = (Spool){0};
}
