#include "cli/files/fingerprint.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>
#include <unistd.h>
#include <xxhash.h>

#include "base/file.h"
#include "base/random.h"
#include "cli/files/model_files.h"
#include "cli/process/interrupt.h"
#include "data/folders/walk.h"
#include "store/hub/hub.h"

/* Tuning may change only a few of a model's matrices, so its weights get more samples. */
enum { SAMPLE_BYTES = 4096, RECORDING_SAMPLES = 16, MODEL_SAMPLES = 512 };

uint64_t fingerprint_bytes(uint64_t seed, const void *bytes, size_t size)
{
    return XXH3_64bits_withSeed(bytes, size, seed);
}

uint64_t fingerprint_text(uint64_t seed, const char *text)
{
    return fingerprint_bytes(seed, text, text ? strlen(text) : 0);
}

uint64_t fingerprint_place(const char *path)
{
    Error ignored;
    char *parent = text_format(&ignored, "%.*s.", (int)(path_name(path) - path), path);
    char *real = parent ? realpath(parent, NULL) : NULL;
    uint64_t hash = fingerprint_text(fingerprint_text(0, real), real ? path_name(path) : path);
    free(real);
    free(parent);
    return hash;
}

/* A folder's number is used again once it is deleted, so its time of birth counts too. */
uint64_t fingerprint_entry(const char *path)
{
    Error ignored;
    struct statx folder;
    const unsigned wanted = STATX_INO | STATX_BTIME;
    char *parent = text_format(&ignored, "%.*s.", (int)(path_name(path) - path), path);
    bool known = parent && statx(AT_FDCWD, parent, 0, wanted, &folder) == 0 &&
                 (folder.stx_mask & wanted) == wanted && folder.stx_btime.tv_sec;
    free(parent);
    if (!known) return 0;
    const uint64_t identity[] = {folder.stx_ino, (uint64_t)folder.stx_btime.tv_sec,
                                 folder.stx_btime.tv_nsec};
    return fingerprint_text(fingerprint_bytes(0, identity, sizeof identity), path_name(path));
}

/* -1 unless it is a regular file. Opening a named pipe would take its writer's data. */
static int open_regular(const char *path, struct stat *status)
{
    bool regular = strcmp(path, "-") != 0 && stat(path, status) == 0 && S_ISREG(status->st_mode);
    return regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
}

static uint64_t hash_samples(const char *path, int count, struct stat *status)
{
    int descriptor = open_regular(path, status);
    if (descriptor < 0) return 0;
    uint64_t hash = random_mix(0, (uint64_t)status->st_size);
    off_t stride = MAX(SAMPLE_BYTES, status->st_size / count);
    for (off_t at = 0; hash && at < status->st_size; at += stride) {
        char sample[SAMPLE_BYTES];
        ssize_t size = pread(descriptor, sample, sizeof sample, at);
        hash = size < 0 ? 0 : fingerprint_bytes(hash, sample, (size_t)size);
    }
    close(descriptor);
    return hash;
}

uint64_t fingerprint_stamp(const char *path)
{
    struct stat status;
    uint64_t hash = hash_samples(path, RECORDING_SAMPLES, &status);
    return hash ? random_mix(random_mix(hash, status.st_mtim.tv_sec), status.st_mtim.tv_nsec) : 0;
}

static uint64_t hash_whole(const char *path)
{
    struct stat status;
    int descriptor = open_regular(path, &status);
    FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
    if (!stream) {
        if (descriptor >= 0) close(descriptor);
        return 0;
    }
    char block[1 << 16];
    uint64_t hash = 0;
    while (!feof(stream) && !ferror(stream) && !interrupt_requested())
        hash = fingerprint_bytes(hash, block, fread(block, 1, sizeof block, stream));
    if (!feof(stream)) hash = 0;
    fclose(stream);
    return hash;
}

uint64_t fingerprint_content(const char *path)
{
    /* Many rows of a manifest may be parts of one long recording. */
    static struct {
        uint64_t key, content;
    } recent[1024];
    uint64_t stamp = fingerprint_stamp(path), key = fingerprint_text(stamp, path);
    if (!stamp) return 0;
    size_t place = key % COUNT_OF(recent);
    if (recent[place].key != key) {
        recent[place].key = key;
        recent[place].content = hash_whole(path);
    }
    return recent[place].content;
}

/* A folder counts by what it holds, since it may be moved, or trained again. */
static uint64_t hash_model(const char *name)
{
    Error ignored;
    char *lasting = model_lasting_name(name, &ignored);
    PathList files = {0};
    uint64_t hash = 0;
    if (lasting && *lasting == '/' && model_files_list(lasting, &files, &ignored)) {
        struct stat status;
        for (size_t i = 0; i < files.count; i++)
            hash = random_mix(hash, hash_samples(files.items[i], MODEL_SAMPLES, &status));
    } else {
        hash = fingerprint_text(0, lasting);
    }
    path_list_free(&files);
    free(lasting);
    return hash;
}

/* By the names in it and what they hold, so that a new voice has transcripts named anew. */
static uint64_t hash_folder(const char *folder)
{
    Error ignored;
    PathList files = {0};
    size_t faults = 0, prefix = strlen(folder) + strlen(path_separator(folder));
    uint64_t hash = walk_files(folder, &files, (Notes){0}, &faults, &ignored);
    for (size_t i = 0; i < files.count; i++) {
        struct stat status;
        hash = random_mix(fingerprint_text(hash, files.items[i] + prefix),
                          hash_samples(files.items[i], RECORDING_SAMPLES, &status));
    }
    path_list_free(&files);
    return hash;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && strcmp(*names, name) != 0) names++;
    return *names;
}

/* 0 for a default, so that spelling one out, or a release that adds one, changes nothing. */
static uint64_t hash_option(const asr_option_info *option, const char *value)
{
    static const char *const of_no_effect[] = {"threads", "batch", "device", NULL};
    if (strcmp(option->name, "model") == 0) return hash_model(value ? value : model_default_name());
    if (!value || is_among(option->name, of_no_effect)) return 0;
    if (!option->argument) return strcmp(value, "false") != 0;
    if (strcmp(option->argument, "FOLDER") == 0) return hash_folder(value);
    if (strcmp(option->argument, "FILE") == 0) {
        /* What came through a pipe is never the same again. */
        uint64_t content = fingerprint_content(value);
        return content ? content : random_mix((uint64_t)getpid(), (uint64_t)time(NULL));
    }
    char *rest = NULL;
    double number = strtod(value, &rest);
    if (rest > value && !*rest) {
        bool is_preset = option->preset && number == strtod(option->preset, NULL);
        return is_preset ? 0 : fingerprint_bytes(0, &number, sizeof number);
    }
    /* A checkpoint may have a task of its own, which naming the preset overrides. */
    bool is_preset =
        option->preset && strcmp(value, option->preset) == 0 && strcmp(option->name, "task") != 0;
    return is_preset ? 0 : fingerprint_text(0, value);
}

uint64_t fingerprint_options(const Arguments *arguments)
{
    uint64_t sum = 0;
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) {
        uint64_t hash = hash_option(option, arguments->typed[i]);
        if (hash) sum += fingerprint_text(hash, option->name);
    }
    return sum;
}
