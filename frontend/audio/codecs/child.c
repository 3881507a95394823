#include "frontend/audio/codecs/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum { NOTES_DESCRIPTOR = 3, LOOK_AHEAD = 1 << 13 };

/* Returns an errno value. */
static int spawn(Child *child, const char *const *arguments, int input, const int *outputs)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[0], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(child->log), STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[1], NOTES_DESCRIPTOR);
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

/* Follows the part through what has come, and waits only if there is nothing to send. */
static void follow(AudioPart *part, Source *source, int64_t sent)
{
    while (!part->closed && (part->end <= sent || part->end + LOOK_AHEAD < source->size)) {
        AudioPart further = *part;
        part_advance(&further, source);
        if (source->abandoned) return;
        *part = further;
    }
}

/* Ends when the input does, or when the socket is shut down or closed by the child. */
static void *feed(void *user)
{
    Child *child = user;
    const ChildInput *input = &child->input;
    Source *source = input->source;
    int64_t last = input->is_trial ? input->start + (CHILD_TRIAL_MIB << 20) : INT64_MAX;
    source->watched = &child->feed;
    for (int64_t sent = input->start; sent < last;) {
        follow(input->part, source, sent);
        size_t size = 0;
        int64_t own = input->part->end - sent;
        const uint8_t *bytes = own > 0 ? source_peek(source, sent, &size) : NULL;
        if (!size || source->abandoned) break;
        /* Unlike a pipe, a socket can be written without the risk of SIGPIPE. */
        ssize_t done = send(child->feed, bytes, MIN(size, (size_t)own), MSG_NOSIGNAL);
        if (done < 0) break;
        sent += done;
        if (!input->is_trial) source_release(source, sent);
    }
    source->watched = NULL;
    source->abandoned = false;
    shutdown(child->feed, SHUT_WR);
    return NULL;
}

/* Returns an errno value. */
static int spawn_with_feeder(Child *child, const char *const *arguments, const int *outputs)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) return errno;
    int code = spawn(child, arguments, ends[0], outputs);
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

/* Returns the end to write to, or -1. */
static int open_pipe(Source *source)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return -1;
    source_open_pipe(source, ends[0]);
    return ends[1];
}

bool child_start(Child *child, const char *const *arguments, ChildInput input, Error *error)
{
    *child = (Child){.input = input,
                     .output.descriptor = -1,
                     .notes.descriptor = -1,
                     .log = file_open_scratch(error)};
    if (!child->log) return false;
    int outputs[2] = {open_pipe(&child->output), -1};
    if (outputs[0] >= 0) outputs[1] = open_pipe(&child->notes);
    int code = outputs[1] < 0          ? errno
               : input.source->is_pipe ? spawn_with_feeder(child, arguments, outputs)
                                       : spawn(child, arguments, input.source->descriptor, outputs);
    for (size_t i = 0; i < COUNT_OF(outputs); i++) {
        if (outputs[i] >= 0) close(outputs[i]);
    }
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
    return source_check(child->input.source, error);
}

void child_stop(Child *child)
{
    if (!child->input.source) return;
    if (child->process) {
        kill(-child->process, SIGKILL);
        while (waitpid(child->process, NULL, 0) < 0 && errno == EINTR) continue;
    }
    stop_feeder(child);
    source_close(&child->output);
    source_close(&child->notes);
    if (child->log) fclose(child->log);
    *child = (Child){0};
}
