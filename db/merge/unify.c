/*
 * merge_unify. Going up the team's tree, a member adds each child's code to its own merge, as a
 * source would, and remembers the numbers that it got. The leader then puts everything in order.
 * Going down, each child is told the final numbers of its own. Members run the same program, so
 * structures travel as they lie in memory.
 */
#include <stdlib.h>

#include "common/memory.h"
#include "db/merge/merge_private.h"

struct unifier {
    struct merge *merge;
    struct graft {
        uint32_t member;
        struct numbers numbers; /* ours, by the child's */
    } grafts[32];
    size_t graft_count;
};

void numbers_free(struct numbers *numbers)
{
    for (size_t kind = 0; kind < NUMBER_KINDS; kind++)
        free(numbers->of[kind]);
}

static void put_keys(struct buffer *out, const struct key_table *table)
{
    buffer_varint(out, table->count);
    buffer_add(out, table->keys, table->count * table->key_size);
}

static void get_key(struct cursor *in, void *key, size_t size)
{
    memcpy(key, cursor_take(in, size), size);
}

/* Reads a count, and makes room for as many numbers. */
static uint32_t *get_count(struct cursor *in, struct numbers *numbers, size_t kind)
{
    numbers->counts[kind] = (uint32_t)cursor_varint(in);
    return numbers->of[kind] = memory_new(numbers->counts[kind], sizeof(uint32_t));
}

static void pack_overview(const struct merge *merge, struct buffer *out)
{
    const struct overview *overview = &merge->overview;
    const uint64_t facts[] = { overview->start, merge->end_time, overview->samples,
                               overview->partial_stacks, overview->lost_samples };
    buffer_add(out, facts, sizeof facts);
    buffer_string(out, overview->command);
    buffer_varint(out, overview->metric_count);
    for (size_t i = 0; i < overview->metric_count; i++) {
        buffer_varint(out, merge->metric_keys.turns[i]);
        buffer_varint(out, overview->metrics[i].decimals);
        buffer_varint(out, overview->metrics[i].is_untraced);
        buffer_varint(out, overview->metrics[i].run_set);
        buffer_varint(out, overview->metrics[i].counts_samples);
        buffer_varint(out, overview->metrics[i].samples);
        buffer_varint(out, overview->metrics[i].sampled);
        buffer_string(out, overview->metrics[i].name);
        buffer_string(out, overview->metrics[i].unit);
        buffer_string(out, overview->metrics[i].description);
    }
    buffer_varint(out, merge->notes.texts.count);
    for (uint32_t i = 0; i < merge->notes.texts.count; i++) {
        buffer_varint(out, merge->notes.turns[i]);
        buffer_string(out, merge->notes.texts.texts[i]);
    }
}

static void absorb_overview(struct merge *merge, struct cursor *in, struct numbers *numbers)
{
    uint64_t facts[5];
    get_key(in, facts, sizeof facts);
    merge_span(merge, facts[0], facts[1], cursor_string(in));
    merge_count_samples(merge, facts[2], facts[3], facts[4]);
    merge->stage = UINT8_MAX; /* so that the child's turns hold */
    uint32_t *metrics = get_count(in, numbers, OF_METRICS);
    for (uint32_t i = 0; i < numbers->counts[OF_METRICS]; i++) {
        const uint64_t turn = cursor_varint(in);
        struct metric metric = { .decimals = (unsigned)cursor_varint(in) };
        metric.is_untraced = cursor_varint(in);
        metric.run_set = (uint32_t)cursor_varint(in);
        metric.counts_samples = cursor_varint(in);
        metric.samples = cursor_varint(in);
        metric.sampled = cursor_varint(in);
        metric.name = cursor_string(in);
        metric.unit = cursor_string(in);
        metric.description = cursor_string(in);
        metrics[i] = merge_metric(merge, &metric);
        merge_weigh_samples(merge, metrics[i], metric.samples, metric.sampled);
        staged_add(&merge->metric_keys, merge->metric_keys.texts.texts[metrics[i]], turn);
    }
    for (uint64_t left = cursor_varint(in); left; left--) {
        const uint64_t turn = cursor_varint(in);
        staged_add(&merge->notes, cursor_string(in), turn);
    }
}

static void pack(void *opaque, struct buffer *out)
{
    struct merge *merge = ((struct unifier *)opaque)->merge;
    pack_overview(merge, out);
    buffer_varint(out, merge->strings.count);
    for (uint32_t i = 0; i < merge->strings.count; i++) {
        const struct source_file source =
            i < merge->source_capacity ? merge->sources[i] : (struct source_file){ 0 };
        buffer_string(out, merge->strings.texts[i]);
        buffer_string(out, source.path ? source.path : "");
        buffer_varint(out, source.is_newer);
    }
    put_keys(out, &merge->modules);
    put_keys(out, &merge->scopes);
    put_keys(out, &merge->contexts);
    for (uint32_t i = 0; i <= merge->contexts.count; i++)
        buffer_varint(out, i < merge->record_capacity ? merge->record_counts[i] : 0);
    put_keys(out, &merge->tables);
}

static void absorb_strings(struct merge *merge, struct cursor *in, struct numbers *numbers)
{
    uint32_t *strings = get_count(in, numbers, OF_STRINGS);
    for (uint32_t i = 0; i < numbers->counts[OF_STRINGS]; i++) {
        strings[i] = merge_string(merge, cursor_string(in));
        const char *path = cursor_string(in);
        const bool is_newer = cursor_varint(in);
        if (*path)
            merge_source_file(merge, strings[i], path, is_newer);
    }
}

/* Returns our number for each. */
static uint32_t *absorb_scopes(struct merge *merge, struct cursor *in, const uint32_t *strings)
{
    uint64_t count = cursor_varint(in);
    uint32_t *modules = memory_new(count, sizeof *modules);
    for (uint32_t i = 0; i < count; i++) {
        struct module module;
        get_key(in, &module, sizeof module);
        modules[i] =
            merge_module(merge, &(struct module){ strings[module.name], strings[module.path],
                                                  strings[module.id] });
    }
    count = cursor_varint(in);
    uint32_t *scopes = memory_new(count, sizeof *scopes);
    for (uint32_t i = 0; i < count; i++) {
        struct scope scope;
        get_key(in, &scope, sizeof scope);
        scopes[i] = merge_scope(merge, &(struct scope){ scope.kind, scope.widths,
                                                        strings[scope.name], strings[scope.file],
                                                        scope.line, modules[scope.module],
                                                        scopes[scope.function], scope.address });
    }
    free(modules);
    return scopes;
}

static void absorb_contexts(struct merge *merge, struct cursor *in, struct numbers *numbers)
{
    const uint32_t *strings = numbers->of[OF_STRINGS];
    uint32_t *scopes = absorb_scopes(merge, in, strings),
             *contexts = get_count(in, numbers, OF_CONTEXTS);
    const uint32_t count = numbers->counts[OF_CONTEXTS];
    uint32_t *symbols = numbers->of[OF_SYMBOLS] =
        memory_new(numbers->counts[OF_SYMBOLS] = count + 1, sizeof *symbols);
    for (uint32_t i = 0; i < count; i++) {
        struct context context;
        get_key(in, &context, sizeof context);
        contexts[i] = merge_context(merge, &(struct context){ contexts[context.parent],
                                                              context.kind,
                                                              scopes[context.scope],
                                                              strings[context.call_file],
                                                              { context.call_line } });
        symbols[i + 1] = contexts[i] + 1;
    }
    for (uint32_t i = 0; i <= count; i++)
        merge_count_records(merge, symbols[i], cursor_varint(in));
    free(scopes);
}

static void absorb_tables(struct merge *merge, struct cursor *in, struct numbers *numbers)
{
    const uint32_t *strings = numbers->of[OF_STRINGS];
    uint32_t *tables = get_count(in, numbers, OF_TABLES);
    for (uint32_t i = 0; i < numbers->counts[OF_TABLES]; i++) {
        struct table table;
        get_key(in, &table, sizeof table);
        table_renumber(&table, strings);
        tables[i] = merge_table(merge, &table);
    }
}

static void absorb(void *opaque, uint32_t from, struct cursor *in)
{
    struct unifier *unifier = opaque;
    struct graft *graft = &unifier->grafts[unifier->graft_count++];
    graft->member = from;
    absorb_overview(unifier->merge, in, &graft->numbers);
    absorb_strings(unifier->merge, in, &graft->numbers);
    absorb_contexts(unifier->merge, in, &graft->numbers);
    absorb_tables(unifier->merge, in, &graft->numbers);
}

static void take_from_order(struct merge *merge, const struct order *order, struct numbers *numbers)
{
    const uint32_t *const finals[] = { [OF_STRINGS] = order->strings.final,
                                       [OF_CONTEXTS] = order->contexts.final,
                                       [OF_SYMBOLS] = order->symbols.final,
                                       [OF_TABLES] = order->tables.final,
                                       [OF_METRICS] = order->metrics.final };
    *numbers = (struct numbers){ .counts = { merge->strings.count, merge->contexts.count,
                                             merge->contexts.count + 1, merge->tables.count,
                                             merge->metric_keys.texts.count } };
    for (size_t kind = 0; kind < NUMBER_KINDS; kind++)
        numbers->of[kind] = memcpy(memory_new(numbers->counts[kind], sizeof(uint32_t)),
                                   finals[kind], numbers->counts[kind] * sizeof(uint32_t));
    merge->overview.contexts = merge->contexts.count;
}

static void take_from_parent(struct merge *merge, struct numbers *numbers)
{
    struct buffer message = { 0 };
    key_table_free(&merge->contexts);
    key_table_free(&merge->scopes);
    team_receive(merge->team, team_parent(merge->team), &message);
    struct cursor in = team_read(&message);
    merge->overview.start = cursor_varint(&in);
    merge->overview.contexts = cursor_varint(&in);
    merge->overview.metric_count = cursor_varint(&in);
    for (size_t kind = 0; kind < NUMBER_KINDS; kind++) {
        uint32_t *finals = get_count(&in, numbers, kind);
        get_key(&in, finals, numbers->counts[kind] * sizeof *finals);
    }
    buffer_free(&message);
}

static void tell_child(struct merge *merge, struct graft *graft, const struct numbers *numbers)
{
    struct buffer message = { 0 };
    buffer_varint(&message, merge->overview.start);
    buffer_varint(&message, merge->overview.contexts);
    buffer_varint(&message, merge->overview.metric_count);
    for (size_t kind = 0; kind < NUMBER_KINDS; kind++) {
        uint32_t *own = graft->numbers.of[kind];
        for (uint32_t i = 0; i < graft->numbers.counts[kind]; i++)
            own[i] = numbers->of[kind][own[i]];
        buffer_varint(&message, graft->numbers.counts[kind]);
        buffer_add(&message, own, graft->numbers.counts[kind] * sizeof *own);
    }
    team_send(merge->team, graft->member, &message);
    numbers_free(&graft->numbers);
    buffer_free(&message);
}

void merge_unify(struct merge *merge, struct order *order, struct numbers *numbers)
{
    struct unifier unifier = { .merge = merge };
    team_reduce(merge->team, pack, absorb, &unifier);
    if (merge->team->member) {
        take_from_parent(merge, numbers);
    } else {
        order_create(order, merge);
        take_from_order(merge, order, numbers);
    }
    while (unifier.graft_count)
        tell_child(merge, &unifier.grafts[--unifier.graft_count], numbers);
}
