#include "cli/files/journal.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/path.h"
#include "cli/files/fingerprint.h"

enum { KEY_DIGITS = 16 };

typedef struct {
    uint64_t key;
    const char *text;
    size_t size;
} JournalLine;

static int compare_lines(const void *first, const void *second)
{
    const JournalLine *a = first, *b = second;
    if (a->key != b->key) return a->key > b->key ? 1 : -1;
    return (a->text > b->text) - (a->text < b->text);
}

static void index_lines(Journal *journal)
{
    const char *text = (const char *)journal->earlier.data, *end = text + journal->earlier.size;
    for (const char *at = text, *next; (next = memchr(at, '\n', end - at)); at = next + 1) {
        if (next - at <= KEY_DIGITS) continue;
        char digits[KEY_DIGITS + 1] = "";
        memcpy(digits, at, KEY_DIGITS);
        JournalLine line = {strtoull(digits, NULL, 16), at + KEY_DIGITS, next - at - KEY_DIGITS};
        buffer_append(&journal->index, &line, sizeof line);
    }
    size_t count = journal->index.size / sizeof(JournalLine);
    if (count) qsort(journal->index.data, count, sizeof(JournalLine), compare_lines);
}

void journal_open(Journal *journal, const char *output, size_t length)
{
    Error ignored;
    /* A hash, since the output's name may be as long as a name can be. */
    size_t folder = (size_t)(path_name(output) - output);
    *journal =
        (Journal){text_format(&ignored, "%.*s.asr-%016" PRIx64 ".resume", (int)folder, output,
                              fingerprint_bytes(0, output + folder, length - folder)),
                  .index = {0}};
    if (journal->path && file_map(journal->path, &journal->earlier, &ignored) &&
        journal->earlier.size)
        index_lines(journal);
}

PathList journal_read(const Journal *journal, uint64_t key)
{
    const JournalLine *lines = (const JournalLine *)journal->index.data;
    size_t count = journal->index.size / sizeof *lines, first = 0;
    for (size_t end = count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (lines[middle].key < key) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    PathList entries = {0};
    for (size_t i = first; i < count && lines[i].key == key; i++) {
        Error ignored;
        path_list_add(&entries, text_format(&ignored, "%.*s", (int)lines[i].size, lines[i].text),
                      &ignored);
    }
    return entries;
}

void journal_append(const Journal *journal, uint64_t key, const char *entry)
{
    Error ignored;
    /* The first line break ends any line that a killed run left torn. */
    char *line = journal->path ? text_format(&ignored, "\n%016" PRIx64 " %s\n", key, entry) : NULL;
    int descriptor =
        line && folder_create_parent(journal->path, &ignored)
            ? open(journal->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600)
            : -1;
    if (descriptor >= 0) {
        /* With a full disk, the output needs the room more. */
        if (write(descriptor, line, strlen(line)) != (ssize_t)strlen(line)) journal_remove(journal);
        close(descriptor);
    }
    free(line);
}

void journal_remove(const Journal *journal)
{
    if (journal->path) unlink(journal->path);
}

void journal_free(Journal *journal)
{
    file_unmap(&journal->earlier);
    buffer_free(&journal->index);
    free(journal->path);
    *journal = (Journal){0};
}
