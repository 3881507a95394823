/* What the commands share: their description, argument parsing and reporting. */
#ifndef ASR_CLI_COMMAND_H
#define ASR_CLI_COMMAND_H

#include "base/notes.h"
#include "base/options/options.h"

enum { EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

typedef struct {
    void *values;         /* the struct that the command's own table describes */
    asr_options *library; /* NULL unless the command takes the library's options */
    asr_layout *layout;   /* NULL unless it borrows those, and so too the scorer */
    asr_scorer *scorer;
    char **operands;
    int operand_count;
    const char **typed; /* the value given for each of the library's options, or NULL */
    const OptionTable *own;
    const char **typed_own; /* the same for the command's own */
} Arguments;

/* Further options of the library that a command offers as its own. */
typedef enum { BORROWS_NOTHING, BORROWS_LAYOUT, BORROWS_SCORER } Borrowing;

typedef struct {
    const char *name;
    const char *operands; /* as the usage line shows them */
    const char *summary;
    const char *details; /* follows the options in the help, and ends with an example */
    OptionTable options;
    Borrowing borrows;
    bool takes_library_options;
    int (*run)(const Arguments *arguments); /* returns the exit status */
    bool writes_alone; /* so that a launcher's copies would write the same files */
    bool shares_work;  /* between the ranks of a launcher such as mpirun */
} Command;

/* How many of its options are its own or borrowed. */
size_t command_option_count(const Command *command);

/* Those come first, then the library's. NULL after the last. */
const asr_option_info *command_option_at(const Command *command, size_t index);

/* Every command takes this too. */
extern const asr_option_info help_option;

/* Parses the words after the command's name, then prints its help or runs it. */
int command_run(const Command *command, int count, char **words);

/* The same as one of several ranks, if it is one. */
int command_run_ranked(const Command *command, int count, char **words);

/* The value that was given for an option that is not borrowed, or NULL. A switch's is "true". */
const char *arguments_typed(const Arguments *arguments, const char *name);

/* Prints "asr: MESSAGE" on standard error and returns the exit status that suits the error. */
int report_error(const Error *error);

/* Prints the same for something that is no fault, in place of any progress bar. */
void report_notice(const char *format, ...) PRINTF_LIKE(1, 2);

/* The same as an asr_notify. */
void report_line(void *user, const char *line);

/* Shows what is downloaded and opened for jobs with these options. */
void report_model_work(asr_options *options);

/* Prints the library's notes in those two ways. */
extern const Notes printed_notes;

/* Reports wrong usage and returns EXIT_USAGE. */
int report_usage(const char *format, ...) PRINTF_LIKE(1, 2);

#endif
