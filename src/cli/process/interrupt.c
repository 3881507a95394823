#include "cli/process/interrupt.h"

#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>
#include <unistd.h>

#include "cli/command.h"

enum { GRACE_MICROSECONDS = 600 * 1000 };

static atomic_bool requested, saving_awaited;
static asr_recognizer *_Atomic forwarded_to;

static void on_grace_over(int number)
{
    (void)number;
    _exit(EXIT_INTERRUPTED);
}

static void on_request(int number)
{
    (void)number;
    int saved = errno;
    bool repeated = atomic_exchange(&requested, true);
    asr_recognizer *recognizer = forwarded_to;
    if (recognizer) {
        asr_recognizer_interrupt(recognizer);
    } else if (!repeated && !saving_awaited) {
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = GRACE_MICROSECONDS}, NULL);
    }
    errno = saved;
}

/* Without SA_RESTART, so that a read that waits on a pipe gives up. */
static void handle(int number, void (*handler)(int))
{
    struct sigaction action = {.sa_handler = handler};
    sigemptyset(&action.sa_mask);
    sigaction(number, &action, NULL);
}

void interrupt_install(void)
{
    handle(SIGALRM, on_grace_over);
    handle(SIGINT, on_request);
    handle(SIGTERM, on_request);
    handle(SIGPIPE, SIG_IGN);
    handle(SIGXFSZ, SIG_IGN);
    struct sigaction hangup;
    bool under_nohup = sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN;
    if (!under_nohup) handle(SIGHUP, on_request);
}

bool interrupt_requested(void)
{
    return requested;
}

const atomic_bool *interrupt_flag(void)
{
    return &requested;
}

void interrupt_wait_for_saving(void)
{
    saving_awaited = true;
}

void interrupt_forward(asr_recognizer *recognizer)
{
    forwarded_to = recognizer;
}

int interrupt_report(const asr_error *error)
{
    return report_error(requested ? &(Error){ASR_ERROR_CANCELLED, "interrupted"} : error);
}
