/* Completions for fish. */
#include "cli/manual/generate.h"
#include "cli/manual/offer.h"

static const char head[] = "# Completions for asr, made by 'asr --generate fish'.\n"
                           "function __asr_runs\n"
                           "    set -l words (commandline -opc)\n"
                           "    test \"$words[2]\" = \"$argv\"\n"
                           "end\n"
                           "complete -c asr -n __asr_runs -f -l help -l version\n"
                           "complete -c asr -n __asr_runs -f\n";

static void end_with_description(FILE *out, const char *text)
{
    fputs(" -d '", out);
    for (; *text; text++) {
        if (*text == '\'' || *text == '\\') fputc('\\', out);
        fputc(*text, out);
    }
    fputs("'\n", out);
}

static void print_offer(FILE *out, Offer offer)
{
    fputs(offer.kind == OFFER_FILES ? " -F" : " -f", out);
    if (offer.kind == OFFER_FOLDERS) fputs(" -a '(__fish_complete_directories)'", out);
    if (offer.kind == OFFER_CHOICE) fprintf(out, " -a '%s'", offer.words);
    if (offer.kind == OFFER_LIST) fprintf(out, " -a '(__fish_append , %s)'", offer.words);
    if (offer.kind == OFFER_MODELS) {
        fprintf(out, " -a '%s (__fish_complete_directories)'", offer.words);
    }
}

static void print_option(FILE *out, const Command *command, const asr_option_info *option)
{
    fprintf(out, "complete -c asr -n '__asr_runs %s' -l %s", command->name, option->name);
    if (option->letter) fprintf(out, " -s %c", option->letter);
    if (option->argument) {
        fputs(" -r", out);
        print_offer(out, offer_for_option(option));
    }
    end_with_description(out, option->help);
}

static void print_command(FILE *out, const Command *command)
{
    fprintf(out, "\ncomplete -c asr -n __asr_runs -a %s", command->name);
    end_with_description(out, command->summary);
    fprintf(out, "complete -c asr -n '__asr_runs %s'", command->name);
    print_offer(out, offer_for_operands(command));
    fputc('\n', out);
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, i)); i++) {
        print_option(out, command, option);
    }
    print_option(out, command, &help_option);
}

void generate_fish(FILE *out, const Command *const *commands)
{
    fputs(head, out);
    for (size_t i = 0; commands[i]; i++) print_command(out, commands[i]);
}
