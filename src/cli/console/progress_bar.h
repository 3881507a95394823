/* One line of progress on standard error, drawn only if that is a terminal. */
#ifndef ASR_CLI_CONSOLE_PROGRESS_BAR_H
#define ASR_CLI_CONSOLE_PROGRESS_BAR_H

#include "asr.h"

typedef struct {
    bool enabled, visible;
    char activity[96];
    double first_fraction, first_time; /* when the activity began */
    double fraction, moved_time;       /* when it last advanced */
    double drawn_time;
} ProgressBar;

ProgressBar progress_bar_create(void);

/* Whether it is time to draw again, which is never if the bar is disabled. */
bool progress_bar_due(const ProgressBar *bar);

/* `fraction` is NAN where unknown. A new activity starts a new estimate of the time remaining. */
void progress_bar_draw(ProgressBar *bar, const char *activity, double fraction, const char *detail);

/* Call before writing anything else to the terminal. */
void progress_bar_clear(ProgressBar *bar);

/* The same for whichever bar is shown, until it is next due. */
void progress_bar_erase(void);

/* An asr_progress whose `user` is a ProgressBar. It cancels once an interrupt is requested. */
bool progress_bar_report(void *user, const char *activity, uint64_t done, uint64_t total);

/* From a monotonic clock. */
double seconds_now(void);

/* "2:05" or "1:02:05". */
typedef struct {
    char text[32];
} ClockText;

ClockText clock_text(double seconds);

#endif
