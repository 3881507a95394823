/* asr score */
#include <stdlib.h>

#include "cli/command.h"

static int run(const Arguments *arguments)
{
    Error error;
    char *report = NULL;
    if (asr_score_files(arguments->scorer, (const char *const *)arguments->operands,
                        (size_t)arguments->operand_count, report_line, NULL, &report,
                        &error) != ASR_OK)
        return report_error(&error);
    fputs(report, stdout);
    free(report);
    return EXIT_SUCCESS;
}

const Command score_command = {
    .name = "score",
    .operands = "REF HYP [HYP2]",
    .summary = "Measure transcripts against references, or compare two systems",
    .details =
        "Each is a transcript in any format that asr writes, a folder of them, a manifest or\n"
        "other table, sclite trn, Kaldi text or plain lines, and one may be - for standard\n"
        "input. Rows are paired by id, and recordings by name.\n\n"
        "Examples:\n"
        "  asr transcribe --manifest test.tsv > heard.tsv\n"
        "  asr score --normalize english --details test.tsv heard.tsv\n"
        "  asr score corrected.txt talk.srt\n"
        "  asr score --speakers --collar 0.25 truth.rttm talk.rttm",
    .borrows = BORROWS_SCORER,
    .run = run,
};
