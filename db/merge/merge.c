#include "db/merge/merge.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "db/merge/merge_private.h"

enum { LONGEST_LABEL = 4096 };

struct merge *merge_create(const char *folder, struct team *team, struct error *err)
{
    struct merge *merge = memory_new(1, sizeof *merge);
    *merge = (struct merge){ .folder = memory_string(folder),
                             .overview = { .command = "", .origin = "", .start = UINT64_MAX },
                             .modules.key_size = sizeof(struct module),
                             .scopes.key_size = sizeof(struct scope),
                             .contexts.key_size = sizeof(struct context),
                             .tables.key_size = sizeof(struct table),
                             .team = team };
    if (!team_agree(team, spill_create(&merge->spill, folder, err), err)) {
        merge_destroy(merge);
        return NULL;
    }
    merge_string(merge, "");
    merge_module(merge, &(struct module){ 0 });
    merge_scope(merge, &(struct scope){ .kind = KIND_ROOT });
    merge_context(merge, &(struct context){ .kind = KIND_ROOT });
    return merge;
}

void merge_destroy(struct merge *merge)
{
    if (!merge)
        return;
    spill_destroy(&merge->spill);
    string_table_free(&merge->strings);
    string_table_free(&merge->metric_keys.texts);
    string_table_free(&merge->notes.texts);
    free(merge->metric_keys.turns);
    free(merge->notes.turns);
    key_table_free(&merge->modules);
    key_table_free(&merge->scopes);
    key_table_free(&merge->contexts);
    key_table_free(&merge->tables);
    buffer_free(&merge->rows);
    arena_free(&merge->texts);
    free(merge->overview.metrics);
    free(merge->sources);
    free(merge->threads);
    free(merge->tracks);
    free(merge->values);
    free(merge->value_slots);
    free(merge->record_counts);
    free(merge->row_counts);
    free(merge->folder);
    free(merge);
}

uint32_t merge_string(struct merge *merge, const char *text)
{
    return string_table_add(&merge->strings, text);
}

const char *merge_text(const struct merge *merge, uint32_t string)
{
    return merge->strings.texts[string];
}

struct metric merge_metric_of(const struct merge *merge, uint32_t metric)
{
    return merge->overview.metrics[metric];
}

struct scope merge_scope_of(const struct merge *merge, uint32_t scope)
{
    return ((const struct scope *)merge->scopes.keys)[scope];
}

uint32_t merge_module(struct merge *merge, const struct module *module)
{
    return key_table_add(&merge->modules, module);
}

uint32_t merge_scope(struct merge *merge, const struct scope *scope)
{
    return key_table_add(&merge->scopes, scope);
}

uint32_t merge_context(struct merge *merge, const struct context *context)
{
    return key_table_add(&merge->contexts, context);
}

uint32_t merge_table(struct merge *merge, const struct table *table)
{
    return key_table_add(&merge->tables, table);
}

/* For the manifest, which has to stay small. */
static const char *keep(struct merge *merge, const char *text)
{
    const size_t length = strnlen(text, LONGEST_LABEL + 1);
    char *copy = arena_string(&merge->texts, text, length > LONGEST_LABEL ? LONGEST_LABEL : length);
    if (length > LONGEST_LABEL)
        memcpy(copy + LONGEST_LABEL - 2, "..", 3);
    return copy;
}

uint32_t staged_add(struct staged *staged, const char *text, uint64_t turn)
{
    const uint32_t known = staged->texts.count, number = string_table_add(&staged->texts, text);
    staged->turns = memory_grow(staged->turns, &staged->capacity, number + 1, sizeof turn);
    if (number == known || turn < staged->turns[number])
        staged->turns[number] = turn;
    return number;
}

static uint32_t add_now(struct merge *merge, struct staged *staged, const char *text)
{
    return staged_add(staged, text,
                      (uint64_t)merge->stage << 56 | (uint64_t)merge->team->member << 32 |
                          staged->texts.count);
}

void merge_next_stage(struct merge *merge)
{
    merge->stage++;
}

uint32_t merge_metric(struct merge *merge, const struct metric *metric)
{
    struct overview *overview = &merge->overview;
    const int kept = LONGEST_LABEL - 2; /* so that a cut name has the key of the whole one */
    char *key = memory_printf("%u %d %zu %.*s%.*s", metric->decimals, metric->is_untraced,
                              strnlen(metric->unit, kept), kept, metric->unit, kept, metric->name);
    const uint32_t number = add_now(merge, &merge->metric_keys, key);
    free(key);
    if (number < overview->metric_count)
        return number;
    overview->metrics =
        memory_grow(overview->metrics, &merge->metric_capacity, number + 1, sizeof *metric);
    overview->metrics[overview->metric_count++] =
        (struct metric){ .name = keep(merge, metric->name),
                         .unit = keep(merge, metric->unit),
                         .description = keep(merge, metric->description),
                         .decimals = metric->decimals,
                         .is_untraced = metric->is_untraced,
                         .run_set = metric->run_set,
                         .counts_samples = metric->counts_samples };
    return number;
}

void merge_set_run_set(struct merge *merge, const char *name, uint32_t set)
{
    for (size_t i = 0; i < merge->overview.metric_count; i++)
        if (strcmp(merge->overview.metrics[i].name, name) == 0)
            merge->overview.metrics[i].run_set = set;
}

void merge_weigh_samples(struct merge *merge, uint32_t metric, uint64_t count, uint64_t sum)
{
    merge->overview.metrics[metric].samples += count;
    merge->overview.metrics[metric].sampled += sum;
}

void merge_source_file(struct merge *merge, uint32_t file, const char *path, bool is_newer)
{
    merge->sources =
        memory_grow(merge->sources, &merge->source_capacity, file + 1, sizeof *merge->sources);
    if (!merge->sources[file].path)
        merge->sources[file].path = arena_string(&merge->texts, path, strlen(path));
    merge->sources[file].is_newer |= is_newer;
}

void merge_note(struct merge *merge, const char *format, ...)
{
    char text[LONGEST_NOTE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    add_now(merge, &merge->notes, text);
}

void merge_span(struct merge *merge, uint64_t start, uint64_t end, const char *command)
{
    struct overview *overview = &merge->overview;
    if (start < overview->start ||
        (start == overview->start && strcmp(command, overview->command) < 0)) {
        overview->start = start;
        overview->command = keep(merge, command);
    }
    if (end > merge->end_time)
        merge->end_time = end;
}

void merge_trace_kind(struct merge *merge, enum trace_kind kind)
{
    merge->overview.trace_kind = kind;
}

void merge_hide_metrics(struct merge *merge, size_t count)
{
    merge->overview.hidden_metrics = count;
}

void merge_origin(struct merge *merge, const char *origin)
{
    merge->overview.origin = keep(merge, origin);
}

void merge_mark_gaps(struct merge *merge)
{
    merge->overview.has_gaps = true;
}

void merge_count_samples(struct merge *merge, uint64_t taken, uint64_t partial, uint64_t lost)
{
    merge->overview.samples += taken;
    merge->overview.partial_stacks += partial;
    merge->overview.lost_samples += lost;
}

bool merge_has_failed(const struct merge *merge)
{
    return merge->spill.failure;
}
