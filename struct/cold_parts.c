#include "struct/cold_parts.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/flow/code.h"
#include "struct/names.h"

static struct piece *piece_at(struct function_table *table, uint64_t address)
{
    const struct piece *piece = functions_at(table, address);
    return piece ? &table->pieces[piece - table->pieces] : NULL;
}

static bool is_free(const struct piece *piece)
{
    return piece && !piece->hot && !piece->cold && !piece->stub;
}

/* A jump to the start of `to` counts only with `any`. No tail call goes past that. */
static bool jumps_into(const struct binary *binary, const struct piece *from,
                       const struct piece *to, bool any)
{
    struct sweep sweep = sweep_over(binary, from->range);
    for (struct instruction next; sweep_next(&sweep, &next);)
        if (instruction_jumps(&next) && next.target >= to->range.start + !any &&
            next.target < to->range.end)
            return true;
    return false;
}

/* Nor does any go to code that never returns. */
static bool is_dead_end_of(const struct binary *binary, const struct piece *hot,
                           const struct piece *cold)
{
    struct instruction next = { 0 };
    struct sweep sweep = sweep_over(binary, cold->range);
    while (instruction_goes_on(&next) && sweep_next(&sweep, &next))
        continue;
    return (instruction_calls(&next) || next.kind == INSTRUCTION_TRAP) &&
           jumps_into(binary, hot, cold, true);
}

/* GCC 8 numbers its cold parts, and Clang's `NAME.cold.1` is a function that NAME calls. */
static bool is_named_after(const struct piece *cold, const struct piece *hot)
{
    const size_t length = hot->symbol ? strlen(hot->symbol) : 0;
    return length && strncmp(cold->symbol, hot->symbol, length) == 0 &&
           strcmp(cold->symbol + length, ".cold") == 0;
}

/*
 * `cold` is described right after `hot`. Without a symbol, it is known by lying before the
 * function, with all cold code, and by starting in the middle of a stack frame or being jumped to.
 */
static bool is_part_of(const struct binary *binary, const struct piece *cold,
                       const struct frame *frame, const struct piece *hot)
{
    if (cold->symbol)
        return symbol_is_cold(cold->symbol) && (frame->continues || is_named_after(cold, hot) ||
                                                jumps_into(binary, hot, cold, true));
    return cold->range.start < hot->range.start &&
           (frame->continues || jumps_into(binary, cold, hot, false) ||
            is_dead_end_of(binary, hot, cold));
}

static void join(struct piece *hot, struct piece *cold)
{
    cold->hot = hot;
    hot->cold = cold;
}

/* For code without unwind tables. Among local functions of one name, the jump decides. */
static void join_by_name(struct function_table *table)
{
    struct string_table stems = { 0 };
    struct candidate {
        uint64_t stem;
        struct piece *piece;
    } *colds = memory_new(table->count, sizeof *colds);
    size_t count = 0;
    for (struct piece *piece = table->pieces; piece < table->pieces + table->count; piece++) {
        if (!is_free(piece) || !piece->symbol || !symbol_is_cold(piece->symbol))
            continue;
        char *stem = memory_string(piece->symbol);
        *strstr(stem, ".cold") = '\0';
        colds[count++] = (struct candidate){ string_table_add(&stems, stem), piece };
        free(stem);
    }
    memory_sort(colds, count, sizeof *colds, compare_keys);
    for (struct piece *hot = table->pieces; count && hot < table->pieces + table->count; hot++) {
        const uint64_t stem = hot->symbol ? string_table_find(&stems, hot->symbol) : INTERN_MISSING;
        size_t n = count_up_to(colds, count, sizeof *colds, stem);
        for (; n && colds[n - 1].stem == stem && is_free(hot); n--)
            if (is_free(colds[n - 1].piece) &&
                jumps_into(table->binary, hot, colds[n - 1].piece, true))
                join(hot, colds[n - 1].piece);
    }
    string_table_free(&stems);
    free(colds);
}

void cold_parts_join(struct function_table *table, const struct frame *frames, size_t count)
{
    struct piece *hot = NULL;
    for (size_t i = 0; i < count; i++) {
        struct piece *piece = piece_at(table, frames[i].start);
        if (piece && piece->range.start != frames[i].start)
            piece = NULL;
        if (piece != hot && is_free(hot) && is_free(piece) &&
            is_part_of(table->binary, piece, &frames[i], hot))
            join(hot, piece);
        hot = piece;
    }
    join_by_name(table);
}
