/* The man page. It has no date, so that a version always gives the same page. */
#include "cli/manual/generate.h"

static const char head[] =
    ".TH ASR 1 \"\" \"asr " ASR_VERSION "\" \"User Commands\"\n"
    ".nh\n.ad l\n"
    ".SH NAME\n"
    "asr \\- speech to text on a CPU\n"
    ".SH SYNOPSIS\n"
    "\\fBasr\\fR \\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n"
    ".br\n"
    "\\fBasr\\fR [\\fICOMMAND\\fR] \\fB\\-\\-help\\fR\n"
    ".br\n"
    "\\fBasr \\-\\-version\\fR\n"
    ".br\n"
    "\\fBasr \\-\\-generate\\fR man|bash|zsh|fish\n"
    ".SH DESCRIPTION\n"
    ".B asr\n"
    "runs Whisper checkpoints as they are published, scores transcripts, and trains\n"
    "new recognisers.\n"
    "Results go to standard output; progress, warnings and errors go to standard error.\n"
    ".PP\n"
    ".B \\-\\-generate\n"
    "prints this page, or the completions for a shell.\n";

static const char tail[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B ASR_MODEL\nthe default model\n"
    ".TP\n.B ASR_SPEAKER_MODEL\na folder with the speaker embedder, in place of its makers' copy\n"
    ".TP\n.B ASR_ISA\nthe highest level of kernels to use, such as portable or avx2\n"
    ".TP\n.B XDG_CACHE_HOME\nwhere the caches are, in place of \\(ti/.cache\n"
    ".TP\n.B HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN, HF_HUB_OFFLINE\n"
    "as for other clients of the Hugging Face hub\n"
    ".SH FILES\n"
    ".TP\n.I \\(ti/.cache/huggingface/hub\ndownloaded models\n"
    ".TP\n.I \\(ti/.cache/asr\nweights packed for int8, which are made again if removed\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\ndone\n"
    ".TP\n.B 1\nsomething failed; the other inputs were still processed\n"
    ".TP\n.B 2\nwrong usage\n"
    ".TP\n.B 130\ninterrupted\n"
    ".SH SEE ALSO\n"
    ".BR ffmpeg (1)\n"
    ".PP\n"
    "The full manual begins at\n"
    ".I share/doc/asr/README.md\n"
    "under the prefix where asr is installed.\n";

/* Roff would obey these, or print them as marks that cannot be pasted into a shell. */
static const char *const escapes[128] = {
    ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['"'] = "\\(dq",
    ['`'] = "\\(ga", ['^'] = "\\(ha", ['~'] = "\\(ti",
};

/* Prints as far as the end of the line, and returns where the next begins. */
static const char *print_text(FILE *out, const char *text)
{
    if (*text == '.') fputs("\\&", out);
    for (; *text && *text != '\n'; text++) {
        unsigned char byte = (unsigned char)*text;
        if (byte < 128 && escapes[byte]) {
            fputs(escapes[byte], out);
        } else {
            fputc(byte, out);
        }
    }
    return text + (*text == '\n');
}

static void print_option(FILE *out, const asr_option_info *option)
{
    fputs(".TP\n", out);
    if (option->letter) fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    fputs("\\fB\\-\\-", out);
    print_text(out, option->name);
    if (option->argument) {
        fputs("\\fR \\fI", out);
        print_text(out, option->argument);
    }
    fputs("\\fR\n", out);
    print_text(out, option->help);
    if (option->preset) {
        fputs(" (default ", out);
        print_text(out, option->preset);
        fputc(')', out);
    }
    fputc('\n', out);
}

/* A blank line ends a paragraph, and indented lines are kept as they are. */
static void print_details(FILE *out, const char *text)
{
    for (bool begins_paragraph = true; *text;) {
        if (*text == '\n') {
            begins_paragraph = true;
            text++;
            continue;
        }
        if (begins_paragraph) fputs(".PP\n", out);
        begins_paragraph = false;
        bool is_example = *text == ' ';
        if (is_example) fputs(".EX\n", out);
        do {
            text = print_text(out, text);
            fputc('\n', out);
        } while (is_example && *text == ' ');
        if (is_example) fputs(".EE\n", out);
    }
}

static void print_command(FILE *out, const Command *command)
{
    fputs(".SS asr ", out);
    print_text(out, command->name);
    fputs(*command->operands ? " [OPTIONS] " : " [OPTIONS]", out);
    print_text(out, command->operands);
    fputc('\n', out);
    print_text(out, command->summary);
    fputc('\n', out);
    if (command->takes_library_options) fputs(".br\nIt also takes the RECOGNITION OPTIONS.\n", out);
    for (size_t i = 0; i < command_option_count(command); i++) {
        print_option(out, command_option_at(command, i));
    }
    print_details(out, command->details);
}

void generate_man(FILE *out, const Command *const *commands)
{
    fputs(head, out);
    fputs(".SH COMMANDS\n", out);
    for (size_t i = 0; commands[i]; i++) print_command(out, commands[i]);
    fputs(".SH RECOGNITION OPTIONS\n", out);
    const asr_option_info *option = NULL;
    for (size_t i = 0; (option = asr_option_at(i)); i++) print_option(out, option);
    fputs(tail, out);
}
