#include "tests/support/testing.h"

#include <ftw.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

static char folder[] = "/tmp/asr-test-XXXXXX";
static pid_t folder_owner;
static Buffer kept; /* of char *, so that leak checks see them as reachable */

static const char *keep(char *text)
{
    assert_non_null(text);
    buffer_append(&kept, &text, sizeof text);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    if (getpid() == folder_owner) nftw(folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!folder_owner) {
        assert_non_null(mkdtemp(folder));
        folder_owner = getpid();
        atexit(remove_folder);
    }
    Error error;
    return keep(text_format(&error, "%s/%s", folder, name));
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    Error error;
    const char *path = scratch_path(name);
    assert_ok(folder_create_parent(path, &error) && file_write(path, bytes, size, &error), error);
    return path;
}

const char *scratch_text(const char *name, const char *text)
{
    return scratch_file(name, text, strlen(text));
}

const char *read_text(const char *path)
{
    Error error;
    Buffer content = {0};
    assert_ok(file_read(path, SIZE_MAX / 2, &content, &error), error);
    return keep(buffer_take(&content, &error));
}

Run run_shell(const char *format, ...)
{
    char *command = NULL;
    va_list arguments;
    va_start(arguments, format);
    assert_true(vasprintf(&command, format, arguments) >= 0);
    va_end(arguments);
    Error error;
    int status = system(keep(text_format(&error, "cd '%s' && { %s\n} >.stdout 2>.stderr",
                                         scratch_path(""), keep(command))));
    return (Run){WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
                 read_text(scratch_path(".stdout")), read_text(scratch_path(".stderr"))};
}
