/* Completions for zsh, which may be autoloaded or sourced. */
#include <string.h>

#include "cli/manual/generate.h"
#include "cli/manual/offer.h"

static const char head[] = "#compdef asr\n"
                           "# Completions for asr, made by 'asr --generate zsh'.\n"
                           "_asr() {\n"
                           "    local -a subcommands=(\n";

static const char middle[] =
    "    )\n"
    "    if ((CURRENT == 2)); then\n"
    "        _describe command subcommands || compadd -- --help --version\n"
    "        return\n"
    "    fi\n"
    "    shift words\n"
    "    ((CURRENT--))\n"
    "    case $words[1] in\n";

static const char tail[] =
    "    esac\n"
    "}\n"
    "if [[ $funcstack[1] == _asr ]]; then _asr \"$@\"; else compdef _asr asr; fi\n";

/* For the inside of single quotes. */
static void print_description(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '\'') fputs("'\\'", out);
        if (strchr("\\[]:", *text)) fputc('\\', out);
        fputc(*text, out);
    }
}

static void print_offer(FILE *out, const char *title, Offer offer)
{
    fprintf(out, ":%s:", title);
    if (offer.kind == OFFER_NOTHING) fputc(' ', out);
    if (offer.kind == OFFER_FILES) fputs("_files", out);
    if (offer.kind == OFFER_FOLDERS) fputs("_path_files -/", out);
    if (offer.kind == OFFER_CHOICE) fprintf(out, "(%s)", offer.words);
    if (offer.kind == OFFER_LIST) fprintf(out, "_sequence compadd - %s", offer.words);
    if (offer.kind == OFFER_MODELS) {
        fprintf(out, "{_path_files -/; compadd %s; ((compstate[nmatches]))}", offer.words);
    }
}

static void print_option(FILE *out, const asr_option_info *option)
{
    fputs(" \\\n            ", out);
    if (option->letter) fprintf(out, "{-%c%s,", option->letter, option->argument ? "+" : "");
    fprintf(out, "--%s%s%s'[", option->name, option->argument ? "=" : "",
            option->letter ? "}" : "");
    print_description(out, option->help);
    fputc(']', out);
    if (option->argument) print_offer(out, option->name, offer_for_option(option));
    fputc('\'', out);
}

static void print_command(FILE *out, const Command *command)
{
    fprintf(out, "    %s)\n        _arguments -S :", command->name);
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, i)); i++) print_option(out, option);
    print_option(out, &help_option);
    Offer operands = offer_for_operands(command);
    if (operands.kind != OFFER_NOTHING) {
        fputs(" \\\n            '*", out);
        print_offer(out, "operand", operands);
        fputc('\'', out);
    }
    fputs("\n        ;;\n", out);
}

void generate_zsh(FILE *out, const Command *const *commands)
{
    fputs(head, out);
    for (size_t i = 0; commands[i]; i++) {
        fprintf(out, "        '%s:", commands[i]->name);
        print_description(out, commands[i]->summary);
        fputs("'\n", out);
    }
    fputs(middle, out);
    for (size_t i = 0; commands[i]; i++) print_command(out, commands[i]);
    fputs(tail, out);
}
