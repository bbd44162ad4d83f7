/* The options with which `db report`, `db export` and `tview` fill a lens. */
#ifndef DB_REPORT_LENS_OPTIONS_H
#define DB_REPORT_LENS_OPTIONS_H

#include <getopt.h>

#include "db/query/lens.h"

/* For getopt_long. A command's own codes start at LENS_OPTIONS_END. */
enum {
    LENS_OPTIONS_START = 256,
    LENS_OPTION_SETTINGS = LENS_OPTIONS_START + SET_REMAP + 1,
    LENS_OPTION_ALL_METRICS,
    LENS_OPTIONS_END,
    LENS_OPTION_COUNT = LENS_OPTIONS_END - LENS_OPTIONS_START,
};

#define LENS_HELP                                                                                  \
    "      --rank=LIST      only these ranks, as in 0,4-7\n"                                       \
    "      --thread=LIST    only these threads of each process; 3:1 is of rank 3\n"                \
    "      --time=FROM:TO   only these seconds of a traced run\n"                                  \
    "      --filter=KIND:GLOB  hide rows; KIND is self, descendants or subtree\n"                  \
    "      --settings=FILE  the filters and formulas that are saved in this file\n"                \
    "      --all-metrics    also the imported metrics that are zero everywhere\n"
#define LENS_VIEW_HELP                                                                             \
    "      --formula=NAME=FORMULA  a derived metric, as in 'share=100*$1/@1'\n"                    \
    "      --by=UNIT        rank or thread: what statistics and plots are over\n"                  \
    "      --hot-percent=P  a hot path goes on while a row has P%% of its parent (50)\n"           \
    "      --remap=OLD=NEW  sources and binaries below OLD are now below NEW\n"

/* Start zeroed. */
struct lens_options {
    struct lens lens;
    bool all_metrics;
};

/* Fills in the first LENS_OPTION_COUNT. */
void lens_options_list(struct option *options);
bool lens_options_take(struct lens_options *options, int code, const char *value,
                       struct error *err);
/* Closes `original`, and gives it as the lens shows it. NULL after a message, with the exit status.
 */
struct profile *lens_options_apply(struct lens_options *options, struct profile *original,
                                   int *status);
/* Puts a formula, and a mark at the fault in it, below the message. */
void lens_fault_show(const struct lens_fault *fault, struct error *err);

#endif
