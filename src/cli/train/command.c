#include "cli/train/command.h"

#include <stdlib.h>

#include "cli/console/terminal.h"
#include "cli/process/interrupt.h"
#include "comm/comm.h"
#include "train/loop/keys.h"

int train_command_show_keys(const OptionTable *keys, const void *config)
{
    Error error;
    Buffer text = {0};
    config_describe(keys, config, &text);
    bool ok = buffer_check(&text, &error);
    if (ok && comm_leads()) terminal_put(text.data, stdout);
    buffer_free(&text);
    return ok ? EXIT_SUCCESS : report_error(&error);
}

Observer train_command_begin(TrainDisplay *display, const char *folder)
{
    interrupt_install();
    return train_display_observe(display, folder);
}

int train_command_end(TrainDisplay *display, bool ok, const Error *error)
{
    progress_bar_clear(&display->bar);
    if (ok) return EXIT_SUCCESS;
    /* Once training has begun, an interruption's own error says whether the run was saved. */
    return display->begun ? report_error(error) : interrupt_report(error);
}
