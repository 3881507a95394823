#include "cli/files/provenance.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/files/fingerprint.h"

#define ATTRIBUTE "user.asr.provenance.v1"
#define LOG_NAME "asr/outputs-v1.log"

/* A line is the output's place and then the fields, each in 16 hexadecimal digits and followed by a
 * space or, last, a line break. The attribute is the same without the place. */
enum {
    FIELD_BYTES = 17,
    FIELDS = sizeof(Provenance) / sizeof(uint64_t),
    LINE_BYTES = (1 + FIELDS) * FIELD_BYTES,
    MOST_LOG_LINES = 2 * 1000 * 1000,
};

typedef struct {
    uint64_t place;
    const char *fields;
} LogLine;

static char *log_path(void)
{
    Error ignored;
    const char *state = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state && *state) return text_format(&ignored, "%s/" LOG_NAME, state);
    return home && *home ? text_format(&ignored, "%s/.local/state/" LOG_NAME, home) : NULL;
}

static bool parse_fields(const char *text, size_t count, uint64_t *values)
{
    for (size_t i = 0; i < count; i++, text += FIELD_BYTES) {
        char digits[FIELD_BYTES] = "", *end = NULL;
        memcpy(digits, text, FIELD_BYTES - 1);
        values[i] = strtoull(digits, &end, 16);
        if (end != digits + FIELD_BYTES - 1) return false;
    }
    return true;
}

static int compare_places(const void *first, const void *second)
{
    const LogLine *a = first, *b = second;
    return (a->place > b->place) - (a->place < b->place);
}

static int compare_lines(const void *first, const void *second)
{
    const LogLine *a = first, *b = second;
    return a->place != b->place ? compare_places(a, b)
                                : (a->fields > b->fields) - (a->fields < b->fields);
}

/* The lines by place, and then in the order in which they were written. A torn one is left out. */
static void index_log(MappedFile *log, Buffer *lines)
{
    Error ignored;
    char *path = log_path();
    if (path && file_map(path, log, &ignored) && log->size) {
        const char *text = (const char *)log->data, *end = text + log->size;
        for (const char *at = text, *next; (next = memchr(at, '\n', end - at)); at = next + 1) {
            if (next + 1 - at < LINE_BYTES) continue;
            LogLine line = {.fields = next + 1 - LINE_BYTES + FIELD_BYTES};
            if (parse_fields(line.fields - FIELD_BYTES, 1, &line.place))
                buffer_append(lines, &line, sizeof line);
        }
    }
    if (lines->size)
        qsort(lines->data, lines->size / sizeof(LogLine), sizeof(LogLine), compare_lines);
    free(path);
}

static const char *find_in_log(uint64_t place)
{
    static MappedFile log;
    static Buffer lines;
    static bool indexed;
    if (!indexed) index_log(&log, &lines);
    indexed = true;
    size_t count = lines.size / sizeof(LogLine);
    if (!count || !place) return NULL;
    const LogLine *all = (const LogLine *)lines.data, wanted = {.place = place};
    const LogLine *line = bsearch(&wanted, all, count, sizeof *all, compare_places);
    while (line && line + 1 < all + count && line[1].place == wanted.place) line++;
    return line ? line->fields : NULL;
}

bool provenance_load(const char *path, Provenance *provenance)
{
    char attribute[FIELDS * FIELD_BYTES];
    const char *fields = getxattr(path, ATTRIBUTE, attribute, sizeof attribute) == sizeof attribute
                             ? attribute
                             : find_in_log(fingerprint_entry(path));
    if (!fields) fields = find_in_log(fingerprint_place(path));
    uint64_t values[FIELDS];
    if (!fields || !parse_fields(fields, FIELDS, values)) return false;
    memcpy(provenance, values, sizeof values);
    return true;
}

static void forget_older_half(const char *path)
{
    Error ignored;
    MappedFile log;
    if (!file_map(path, &log, &ignored)) return;
    file_write(path, log.data + log.size / 2, log.size - log.size / 2, &ignored);
    file_unmap(&log);
}

static void append_to_log(const char *line)
{
    Error ignored;
    char *path = log_path();
    int descriptor = path && folder_create_parent(path, &ignored)
                         ? open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600)
                         : -1;
    struct stat status;
    if (descriptor >= 0 && write(descriptor, line, LINE_BYTES) == LINE_BYTES &&
        fstat(descriptor, &status) == 0 && status.st_size / LINE_BYTES > MOST_LOG_LINES)
        forget_older_half(path);
    if (descriptor >= 0) close(descriptor);
    free(path);
}

static void format_line(uint64_t place, const Provenance *provenance, char line[LINE_BYTES + 1])
{
    uint64_t values[1 + FIELDS] = {place};
    memcpy(values + 1, provenance, sizeof *provenance);
    for (size_t i = 0; i <= FIELDS; i++) {
        snprintf(line + i * FIELD_BYTES, FIELD_BYTES + 1, "%016" PRIx64 "%c", values[i],
                 i < FIELDS ? ' ' : '\n');
    }
}

/* Logged twice, since its folder may be renamed, or restored under the same name. */
void provenance_save(const char *path, const Provenance *provenance)
{
    char line[LINE_BYTES + 1];
    format_line(fingerprint_place(path), provenance, line);
    setxattr(path, ATTRIBUTE, line + FIELD_BYTES, LINE_BYTES - FIELD_BYTES, 0);
    append_to_log(line);
    uint64_t entry = fingerprint_entry(path);
    format_line(entry, provenance, line);
    if (entry) append_to_log(line);
}
