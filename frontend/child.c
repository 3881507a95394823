#include "frontend/child.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

/* Returns an errno value. */
static int spawn(Child *child, const char *const *arguments, int input, int output)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(child->log), STDERR_FILENO);
    /* In a group of its own it does not get Ctrl-C, which would look like a break in the audio. */
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
    int code = posix_spawnp(&child->process, arguments[0], &actions, &attributes,
                            (char *const *)arguments, environ);
    if (code) child->process = 0;
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

/* Ends when the input does, or when the socket is shut down or closed by the child. */
static void *feed(void *user)
{
    Child *child = user;
    Source *input = child->input;
    for (int64_t sent = 0;;) {
        struct pollfd events[] = {{child->feed, 0, 0}, {input->descriptor, POLLIN, 0}};
        if (!source_ready(input, sent + 1)) {
            if (poll(events, COUNT_OF(events), -1) > 0 && events[0].revents) break;
            continue;
        }
        int64_t held = input->size - sent;
        if (held <= 0) break;
        /* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
        ssize_t size = send(child->feed, input->held.data + (sent - input->held_from), (size_t)held,
                            MSG_NOSIGNAL);
        if (size < 0) break;
        sent += size;
        source_release(input, sent);
    }
    shutdown(child->feed, SHUT_WR);
    return NULL;
}

/* Returns an errno value. */
static int spawn_with_feeder(Child *child, const char *const *arguments, int output)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
    int code = spawn(child, arguments, ends[0], output);
    close(ends[0]);
    child->feed = ends[1];
    /* Signals are for the thread that waits on the output. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (!code) code = pthread_create(&child->feeder, NULL, feed, child);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    child->has_feeder = !code;
    if (code) close(child->feed);
    return code;
}

bool child_start(Child *child, const char *const *arguments, Source *input, Error *error)
{
    *child = (Child){.input = input, .output.descriptor = -1, .log = file_open_scratch(error)};
    if (!child->log) return false;
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return FAIL_SYSTEM(error, "create a pipe");
    source_open_pipe(&child->output, ends[0]);
    int code = input->is_pipe ? spawn_with_feeder(child, arguments, ends[1])
                              : spawn(child, arguments, input->descriptor, ends[1]);
    close(ends[1]);
    child->missing = code == ENOENT;
    errno = code;
    return !code || FAIL(error, ASR_ERROR_FILE, "cannot run %s: %m", arguments[0]);
}

static void stop_feeder(Child *child)
{
    if (!child->has_feeder) return;
    shutdown(child->feed, SHUT_RDWR);
    pthread_join(child->feeder, NULL);
    close(child->feed);
    child->has_feeder = false;
}

bool child_wait(Child *child, int *status, Error *error)
{
    /* A program that ignores SIGCHLD gets ECHILD, and no status. */
    int result = 0;
    if (waitpid(child->process, &result, 0) < 0 && errno != ECHILD)
        return FAIL_SYSTEM(error, "wait for the decoder");
    child->process = 0;
    *status = WIFSIGNALED(result) ? 128 + WTERMSIG(result) : WEXITSTATUS(result);
    stop_feeder(child);
    return source_check(child->input, error);
}

void child_stop(Child *child)
{
    if (!child->input) return;
    if (child->process) {
        kill(-child->process, SIGKILL);
        while (waitpid(child->process, NULL, 0) < 0 && errno == EINTR) continue;
    }
    stop_feeder(child);
    source_close(&child->output);
    if (child->log) fclose(child->log);
    *child = (Child){0};
}
