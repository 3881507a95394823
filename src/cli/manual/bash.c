/* Completions for bash, which need no bash-completion package. */
#include "cli/manual/generate.h"
#include "cli/manual/offer.h"

static const char head[] =
    "# Completions for asr, made by 'asr --generate bash'.\n"
    "_asr()\n"
    "{\n"
    "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} words='' "
    "kept=''\n"
    "    # Bash splits --name=value at the equals sign.\n"
    "    if [[ $word == = ]]; then\n"
    "        word=''\n"
    "    elif [[ $before == = ]]; then\n"
    "        before=${COMP_WORDS[COMP_CWORD - 2]}\n"
    "    fi\n"
    "    case $COMP_CWORD:${COMP_WORDS[1]} in\n";

static const char tail[] =
    "    esac\n"
    "    mapfile -t COMPREPLY < <(compgen -P \"$kept\" -W \"$words\" -- \"${word#\"$kept\"}\")\n"
    "}\n"
    "complete -F _asr asr\n";

static void print_offer(FILE *out, Offer offer)
{
    if (*offer.words) fprintf(out, " words='%s';", offer.words);
    if (offer.kind == OFFER_FILES) fputs(" compopt -o default;", out);
    if (offer.kind == OFFER_FOLDERS) fputs(" compopt -o dirnames;", out);
    if (offer.kind == OFFER_MODELS) fputs(" compopt -o plusdirs;", out);
    if (offer.kind == OFFER_LIST) fputs(" kept=${word%\"${word##*,}\"};", out);
    fputs(" ;;\n", out);
}

static void print_command(FILE *out, const Command *command)
{
    fprintf(out, "    *:%s)\n        case $before:$word in\n", command->name);
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = command_option_at(command, i)); i++) {
        if (!option->argument) continue;
        fprintf(out, "        --%s:*", option->name);
        if (option->letter) fprintf(out, " | -%c:*", option->letter);
        fputc(')', out);
        print_offer(out, offer_for_option(option));
    }
    fputs("        *:-*) words='", out);
    for (size_t i = 0; (option = command_option_at(command, i)); i++) {
        fprintf(out, "--%s ", option->name);
    }
    fprintf(out, "--%s' ;;\n        *)", help_option.name);
    print_offer(out, offer_for_operands(command));
    fputs("        esac\n        ;;\n", out);
}

void generate_bash(FILE *out, const Command *const *commands)
{
    fputs(head, out);
    fputs("    1:*) words='", out);
    for (size_t i = 0; commands[i]; i++) fprintf(out, "%s ", commands[i]->name);
    fputs("--help --version' ;;\n", out);
    for (size_t i = 0; commands[i]; i++) print_command(out, commands[i]);
    fputs(tail, out);
}
