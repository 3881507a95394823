#include "cli/console/progress_bar.h"

#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "base/text/utf8.h"
#include "cli/process/interrupt.h"

#define REDRAW_SECONDS 0.1
#define SECONDS_BEFORE_ESTIMATE 1.0
#define ERASE_TO_END "\033[K"

static const char filled[] = "==============================";
enum { WIDEST_BAR = sizeof filled - 1, NARROWEST_BAR = 5 };

static atomic_bool on_screen; /* a server's threads give notices too */

double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

ClockText clock_text(double seconds)
{
    ClockText clock;
    int whole = (int)lround(fmin(fmax(seconds, 0), INT32_MAX));
    if (whole < 3600) {
        snprintf(clock.text, sizeof clock.text, "%d:%02d", whole / 60, whole % 60);
    } else {
        snprintf(clock.text, sizeof clock.text, "%d:%02d:%02d", whole / 3600, whole / 60 % 60,
                 whole % 60);
    }
    return clock;
}

ProgressBar progress_bar_create(void)
{
    const char *terminal = getenv("TERM");
    return (ProgressBar){.enabled =
                             isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0)};
}

bool progress_bar_due(const ProgressBar *bar)
{
    return bar->enabled && (!bar->visible || seconds_now() - bar->drawn_time >= REDRAW_SECONDS);
}

/* One less than there are, since a line that wraps cannot be redrawn. */
static int usable_columns(void)
{
    struct winsize size;
    return (ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80) - 1;
}

static void advance(ProgressBar *bar, const char *activity, double fraction)
{
    bar->drawn_time = seconds_now();
    if (strncmp(bar->activity, activity, sizeof bar->activity - 1) != 0 ||
        isnan(bar->first_fraction) || fraction < bar->first_fraction) {
        snprintf(bar->activity, sizeof bar->activity, "%s", activity);
        bar->first_time = bar->moved_time = bar->drawn_time;
        bar->first_fraction = fraction;
    }
    if (fraction != bar->fraction) bar->moved_time = bar->drawn_time;
    bar->fraction = fraction;
}

/* Work finishes in bursts, so the pace is taken at the last one and counted down from there. */
static ClockText time_remaining(const ProgressBar *bar)
{
    double gained = bar->fraction - bar->first_fraction, spent = bar->moved_time - bar->first_time;
    if (gained <= 0 || spent < SECONDS_BEFORE_ESTIMATE) return (ClockText){"-:--"};
    double since = bar->drawn_time - bar->moved_time;
    return clock_text(fmax(spent / gained * (1 - bar->fraction) - since, 1));
}

void progress_bar_draw(ProgressBar *bar, const char *activity, double fraction, const char *detail)
{
    if (!bar->enabled) return;
    advance(bar, activity, fraction > 1 ? 1 : fraction);
    char figures[160], gauge[WIDEST_BAR + 4] = "";
    int columns = usable_columns();
    if (isnan(fraction)) {
        snprintf(figures, sizeof figures, " %s", detail);
    } else {
        int length = snprintf(figures, sizeof figures, " %3d%%  %s left  %s",
                              (int)(100 * bar->fraction), time_remaining(bar).text, detail);
        int width = columns - length - (int)strlen(bar->activity) - (int)strlen(" []");
        if (width > WIDEST_BAR) width = WIDEST_BAR;
        if (width >= NARROWEST_BAR) {
            snprintf(gauge, sizeof gauge, " [%-*.*s]", width, (int)(width * bar->fraction), filled);
        }
    }
    int room = columns - (int)strlen(figures);
    char label[sizeof bar->activity]; /* which may be a file's name */
    snprintf(label, sizeof label, "%.*s", room > 0 ? room : 0, bar->activity);
    utf8_make_printable(label);
    fprintf(stderr, "\r%s%s%.*s" ERASE_TO_END, label, gauge, columns, figures);
    bar->visible = true;
    on_screen = true;
}

void progress_bar_erase(void)
{
    if (atomic_exchange(&on_screen, false)) fputs("\r" ERASE_TO_END, stderr);
}

void progress_bar_clear(ProgressBar *bar)
{
    progress_bar_erase();
    bar->visible = false;
}

bool progress_bar_report(void *user, const char *activity, uint64_t done, uint64_t total)
{
    ProgressBar *bar = user;
    if (progress_bar_due(bar)) {
        char detail[64] = "";
        if (total) {
            snprintf(detail, sizeof detail, "%.0f/%.0f MB", (double)done / 1e6,
                     (double)total / 1e6);
        } else if (done) {
            snprintf(detail, sizeof detail, "%.0f MB", (double)done / 1e6);
        }
        progress_bar_draw(bar, activity, total ? (double)done / (double)total : NAN, detail);
    }
    return !interrupt_requested();
}
