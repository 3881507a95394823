#include "cli/help.h"

#include <string.h>

#include "base/buffer.h"

/* A command with fewer options than this lists them as they come. */
enum { FEWEST_GROUPED = 14 };

/* Each name has a space on both sides. An option that is in no group is the command's own and goes
 * last in the first, or is the library's and goes last in the one at OF_SEARCH. */
static const struct {
    const char *title, *names;
} groups[] = {
    {"Common options",
     " output format model language speakers task phrases hotwords prompt word-times force "},
    {"Audio", " start end track channels channel no-bleed mixed-languages vad no-vad vad-pause "},
    {"Speakers", " voices speaker-model channel-names "},
    {"Subtitles",
     " line-length line-count min-duration max-duration reading-speed cue-gap max-delay "
     "no-names highlight reflow "},
    {"Documents", " paragraph-pause doubtful "},
    {"Speed", " beam threads batch device precision "},
    {"Search", " "},
};

enum { OF_SEARCH = COUNT_OF(groups) - 1 };

static void print_option(const asr_option_info *option)
{
    enum { HELP_COLUMN = 28 };
    int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
    width += printf("--%s %s", option->name, option->argument ? option->argument : "");
    if (width >= HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s", HELP_COLUMN - width, "", option->help);
    if (option->preset) printf(" (default %s)", option->preset);
    putchar('\n');
}

/* Options are printed in the order of this, which is the group and then the place in it. */
static size_t rank_of(const Command *command, size_t index, size_t *group)
{
    enum { PLACES = 10000 };
    char name[64];
    snprintf(name, sizeof name, " %s ", command_option_at(command, index)->name);
    for (*group = 0; *group < COUNT_OF(groups); ++*group) {
        const char *found = strstr(groups[*group].names, name);
        if (found) return *group * PLACES + (size_t)(found - groups[*group].names) + 1;
    }
    *group = index < command_option_count(command) ? 0 : OF_SEARCH;
    return *group * PLACES + PLACES / 2 + index;
}

static void print_groups(const Command *command, size_t count)
{
    for (size_t done = 0, titled = SIZE_MAX;;) {
        size_t next = 0, least = SIZE_MAX, group = 0;
        for (size_t i = 0; i < count; i++) {
            size_t rank = rank_of(command, i, &group);
            if (rank <= done || rank >= least) continue;
            least = rank;
            next = i;
        }
        if (least == SIZE_MAX) return;
        done = rank_of(command, next, &group);
        if (group != titled) printf("%s%s:\n", titled == SIZE_MAX ? "" : "\n", groups[group].title);
        titled = group;
        print_option(command_option_at(command, next));
    }
}

void help_print(const Command *command)
{
    printf("usage: asr %s [OPTIONS] %s\n\n%s\n\n", command->name, command->operands,
           command->summary);
    size_t count = 0;
    while (command_option_at(command, count)) count++;
    if (count >= FEWEST_GROUPED) {
        print_groups(command, count);
        putchar('\n');
    } else {
        for (size_t i = 0; i < count; i++) print_option(command_option_at(command, i));
    }
    print_option(&help_option);
    printf("\n%s\n", command->details);
}
