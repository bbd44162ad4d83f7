/* usertime and pcsamp: each thread's CPU time, by call stack or by instruction alone. */
#include <string.h>

#include "measure/runtime/collector.h"
#include "measure/runtime/ticker.h"

static uint32_t stack_metric, instruction_metric;

static void charge_stack(struct sample *sample, uint64_t weight)
{
    sample_charge(sample, stack_metric, weight);
    if (sample->context && !sample->actual)
        collectors_tell_of_sample(sample->thread, sample->node);
}

static void charge_instruction(struct sample *sample, uint64_t weight)
{
    sample_charge_instruction(sample, instruction_metric, weight);
}

static const char *start(const struct tview_host *host, const struct tview_event *event)
{
    (void)host;
    const bool with_stacks = strcmp(event->collector, "usertime") == 0;
    const bool is_second = !with_stacks && collectors_have_event("usertime");
    const struct tview_metric metric = {
        .name = is_second ? "pc time" : "cpu time",
        .unit = "s",
        .description = with_stacks ? "user plus system CPU time"
                                   : "user plus system CPU time, without callers",
        .decimals = 9,
        .flags = LOG_METRIC_IS_CPU_TIME,
    };
    *(with_stacks ? &stack_metric : &instruction_metric) = metric_declare(&metric);
    ticker_listen(with_stacks ? charge_stack : charge_instruction, event->rate);
    return NULL;
}

const struct tview_collector cputime_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "usertime",
    .start = start,
};
