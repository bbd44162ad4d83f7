#include "common/no_samples.h"

enum { NOTABLE_NS = 50 * 1000 * 1000 };

void no_samples_explain(struct error *why, uint64_t seen, uint64_t used, bool was_paused)
{
    if (was_paused)
        error_format(why,
                     "measuring was paused\nresume it with measure_resume() or the pause signal");
    else if (used > seen + NOTABLE_NS)
        error_format(why,
                     "%.2f s of CPU time went by without any\n"
                     "the event may be too rare, or the work was done by processes that are very "
                     "brief, static, setuid or started with a cleared environment",
                     (double)used / 1e9);
    else if (seen > NOTABLE_NS)
        error_format(why,
                     "%.2f s of CPU time went by without any\n"
                     "the rate may be too low, or the program kept SIGURG blocked by other means "
                     "than sigprocmask",
                     (double)seen / 1e9);
    else
        error_format(
            why,
            "the program used only %.1f ms of CPU time\n"
            "give it more work, use -e usertime@10000, or see where it waits with -e walltime",
            (double)seen / 1e6);
}
