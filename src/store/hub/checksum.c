#include "store/hub/checksum.h"

#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "store/hub/http.h"

enum { HASH_BLOCK = 1 << 20, LARGEST_RECORD = 1 << 16 };

/* ---- The record: a line for each file ---- */

typedef struct {
    char text[sizeof "0123456789abcdef\n"];
} StampLine;

static bool line_for(const char *path, const char *tag, StampLine *line)
{
    uint64_t identity = 0;
    if (!file_identity(path, &identity)) return false;
    snprintf(line->text, sizeof line->text, "%016" PRIx64 "\n",
             random_mix_bytes(identity, tag, strlen(tag)));
    return true;
}

static char *record_path(void)
{
    Error ignored;
    char *caches = folder_of_caches(&ignored);
    char *path = caches ? text_format(&ignored, "%s/asr/checked", caches) : NULL;
    free(caches);
    return path;
}

bool hub_is_vouched_for(const char *path, const char *tag)
{
    Error ignored;
    StampLine line;
    Buffer lines = {0};
    char *record = record_path();
    bool found = record && line_for(path, tag, &line) &&
                 file_read(record, (size_t)2 * LARGEST_RECORD, &lines, &ignored) &&
                 memmem(buffer_text(&lines), lines.size, line.text, strlen(line.text));
    buffer_free(&lines);
    free(record);
    return found;
}

static void clear_record(void)
{
    char *record = record_path();
    if (record) unlink(record);
    free(record);
}

/* Appending needs no lock. A full record starts again, which drops the files that are gone. */
void hub_vouch_for(const char *path, const char *tag)
{
    Error ignored;
    StampLine line;
    struct stat status;
    char *record = record_path();
    if (record && !hub_is_vouched_for(path, tag) && line_for(path, tag, &line) &&
        folder_create_parent(record, &ignored)) {
        if (stat(record, &status) == 0 && status.st_size >= LARGEST_RECORD) unlink(record);
        FILE *stream = fopen(record, "ae");
        if (stream) {
            fputs(line.text, stream);
            fclose(stream);
        }
    }
    free(record);
}

/* ---- The checksum ---- */

static bool hash_stream(FILE *stream, const char *path, bool is_git, EVP_MD_CTX *hash,
                        Progress progress, Error *error)
{
    struct stat status;
    if (fstat(fileno(stream), &status) != 0) return FAIL_ERRNO(error, path, "read");
    uint64_t total = (uint64_t)status.st_size;
    char header[32];
    size_t header_size = (size_t)snprintf(header, sizeof header, "blob %" PRIu64, total) + 1;
    char *block = allocate(HASH_BLOCK, 1, error);
    bool ok = (block && EVP_DigestInit_ex(hash, is_git ? EVP_sha1() : EVP_sha256(), NULL) &&
               EVP_DigestUpdate(hash, header, is_git ? header_size : 0)) ||
              FAIL_MEMORY(error);
    for (uint64_t done = 0; ok && !feof(stream);) {
        size_t size = fread(block, 1, HASH_BLOCK, stream);
        done += size;
        ok = (!ferror(stream) || FAIL_ERRNO(error, path, "read")) &&
             (EVP_DigestUpdate(hash, block, size) || FAIL_MEMORY(error)) &&
             (feof(stream) || progress_report(progress, "checking the model", done, total, error));
    }
    free(block);
    return ok;
}

bool hub_checksum_compare(const char *path, const char *tag, Progress progress, bool *same,
                          Error *error)
{
    FILE *stream = fopen(path, "rbe");
    if (!stream) return FAIL_ERRNO(error, path, "open");
    char digits[2 * EVP_MAX_MD_SIZE + 1] = "";
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool ok = (hash || FAIL_MEMORY(error)) &&
              hash_stream(stream, path, strlen(tag) != HUB_SHA256_DIGITS, hash, progress, error) &&
              (EVP_DigestFinal_ex(hash, digest, &size) || FAIL_MEMORY(error));
    EVP_MD_CTX_free(hash);
    fclose(stream);
    for (size_t i = 0; i < size; i++) snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    *same = strcmp(digits, tag) == 0;
    /* A disk that changes a file unwritten may have changed others. */
    if (ok && !*same && hub_is_vouched_for(path, tag)) clear_record();
    return ok;
}
