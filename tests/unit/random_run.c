#include "tests/unit/random_run.h"

static void make_stack(struct sample *sample, uint64_t *seed)
{
    const size_t frames_and_loops = 1 + random_below(seed, MAX_STEPS - 1);
    uint32_t function = random_below(seed, 2);
    sample->steps[sample->count++] = (struct step){ KIND_FUNCTION, function, 0 };
    while (sample->count < frames_and_loops && random_below(seed, 6)) {
        const uint32_t kind = KIND_FUNCTION + random_below(seed, 3);
        if (kind != KIND_LOOP)
            function = random_below(seed, 5);
        sample->steps[sample->count++] = (struct step){ kind, function, 1 + random_below(seed, 2) };
    }
    if (random_below(seed, 4))
        sample->steps[sample->count++] =
            (struct step){ KIND_LINE, function, 1 + random_below(seed, 2) };
}

static uint32_t numbered(struct merge *merge, char letter, uint32_t number)
{
    return merge_string(merge, (char[]){ letter, (char)('0' + number), '\0' });
}

static uint32_t add_step(struct merge *merge, uint32_t parent, const struct step *step,
                         uint32_t caller)
{
    struct scope scope = {
        .kind = KIND_FUNCTION,
        .name = numbered(merge, 'f', step->function),
        .file = numbered(merge, 's', step->function % 3),
        .line = 100,
        .module = merge_module(
            merge, &(struct module){ .name = numbered(merge, 'm', step->function % 2) }),
    };
    struct context context = { .parent = parent,
                               .kind = step->kind,
                               .scope = merge_scope(merge, &scope) };
    if (!kind_is_frame(step->kind)) {
        scope = (struct scope){ .kind = step->kind,
                                .file = scope.file,
                                .line = step->line,
                                .module = scope.module,
                                .function = context.scope };
        context.scope = merge_scope(merge, &scope);
    } else if (step->line) {
        context.call_file = numbered(merge, 's', caller % 3);
        context.call_line = step->line;
    }
    return merge_context(merge, &context);
}

static void add_sample(struct merge *merge, const struct sample *sample, uint64_t *seed)
{
    uint32_t context = 0;
    for (size_t i = 0; i < sample->count; i++)
        context =
            add_step(merge, context, &sample->steps[i], i ? sample->steps[i - 1].function : 0);
    const struct scope instruction = { .kind = KIND_INSTRUCTION, .address = random_below(seed, 3) };
    if (instruction.address)
        context =
            merge_context(merge, &(struct context){ .parent = context,
                                                    .kind = KIND_INSTRUCTION,
                                                    .scope = merge_scope(merge, &instruction) });
    merge_trace(merge, &(struct trace_record){ sample->time, context, 0, sample->weight });
}

void random_run_create(struct random_run *run, uint64_t seed)
{
    *run = (struct random_run){ .scratch = scratch_create() };
    struct merge *merge = run->scratch.merge;
    struct sample *sample = run->samples;
    for (int32_t rank = 0; rank < RUN_RANKS; rank++) {
        uint64_t time = 0;
        merge_begin_thread(merge, &(struct thread){ .rank = rank });
        merge_trace(merge, &(struct trace_record){ .context = TRACE_IDLE });
        for (int i = 0; i < RUN_SAMPLES / RUN_RANKS; i++, sample++) {
            if (!random_below(&seed, 5)) {
                time += 1 + random_below(&seed, 60);
                merge_trace(merge, &(struct trace_record){ .time = time, .context = TRACE_IDLE });
            }
            *sample = (struct sample){ .rank = rank, .from = time };
            sample->time = time += 1 + random_below(&seed, 20);
            sample->weight = 1 + random_below(&seed, 1000);
            make_stack(sample, &seed);
            add_sample(merge, sample, &seed);
        }
        merge_end_thread(merge);
    }
}
