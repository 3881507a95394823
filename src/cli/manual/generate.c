#include "cli/manual/generate.h"

#include <stdlib.h>
#include <string.h>

#include "base/buffer.h"

static const struct {
    const char *name;
    Generator *generate;
} generators[] = {
    {"man", generate_man},
    {"bash", generate_bash},
    {"zsh", generate_zsh},
    {"fish", generate_fish},
};

int generate_run(const Command *const *commands, int count, char **words)
{
    for (size_t i = 0; count == 1 && i < COUNT_OF(generators); i++) {
        if (strcmp(words[0], generators[i].name) != 0) continue;
        generators[i].generate(stdout, commands);
        return EXIT_SUCCESS;
    }
    return report_usage("--generate takes one of man, bash, zsh and fish");
}
