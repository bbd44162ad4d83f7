#include "struct/flow/returns.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

enum verdict { UNKNOWN, MAY_RETURN, NEVER_RETURNS };

struct returns {
    const struct function_table *table;
    atomic_uchar *verdicts;      /* for each piece */
    struct key_table last_calls; /* the targets of the calls that functions end with */
};

static void note_last_call(struct returns *returns, const struct piece *piece)
{
    const struct binary *binary = returns->table->binary;
    const uint64_t end = piece->range.end;
    const unsigned size =
        architecture_of(binary)->last_call(sweep_over(binary, piece->range).bytes);
    struct sweep sweep = sweep_over(binary, (struct range){ end - size, end });
    struct instruction last;
    if (sweep_next(&sweep, &last) && last.target)
        key_table_add(&returns->last_calls, &last.target);
}

struct returns *returns_create(const struct function_table *table)
{
    struct returns *returns = memory_new(1, sizeof *returns);
    *returns = (struct returns){ table,
                                 memory_new(table->count, sizeof(atomic_uchar)),
                                 { .key_size = sizeof(uint64_t) } };
    for (size_t i = 0; i < table->count; i++)
        note_last_call(returns, &table->pieces[i]);
    return returns;
}

void returns_destroy(struct returns *returns)
{
    if (!returns)
        return;
    key_table_free(&returns->last_calls);
    free(returns->verdicts);
    free(returns);
}

static bool known_not_to_return(const char *name)
{
    /* clang-format off */
    static const char *const names[] = {
        "abort", "exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "thrd_exit",
        "err", "errx", "verr", "verrx", "longjmp", "_longjmp", "siglongjmp", "__longjmp_chk",
        "__assert", "__assert_fail", "__assert_perror_fail", "__stack_chk_fail", "__chk_fail",
        "__fortify_fail", "__libc_fatal", "__libc_start_main", "__pthread_unwind_next",
        "_Unwind_Resume", "__cxa_throw", "__cxa_rethrow", "__cxa_bad_cast", "__cxa_bad_typeid",
        "__cxa_call_unexpected", "__cxa_call_terminate", "__cxa_pure_virtual",
        "__cxa_throw_bad_array_new_length", "_ZSt9terminatev", "_gfortran_abort",
        "_gfortran_runtime_error", "_gfortran_runtime_error_at", "_gfortran_os_error",
        "_gfortran_os_error_at", "_gfortran_stop_string", "_gfortran_stop_numeric",
        "_gfortran_error_stop_string", "_gfortran_error_stop_numeric",
    };
    /* clang-format on */
    if (strncmp(name, "_ZSt", 4) == 0 || strncmp(name, "_ZNSt", 5) == 0) {
        if (strstr(name, "__throw_") || strstr(name, "rethrow_exception") ||
            strstr(name, "__glibcxx_assert_fail"))
            return true;
    }
    for (size_t i = 0; i < LENGTH(names); i++)
        if (*name == *names[i] && strcmp(name, names[i]) == 0)
            return true;
    return false;
}

static bool holds(const struct piece *piece, uint64_t address)
{
    return piece && address >= piece->range.start && address < piece->range.end;
}

/* Can control leave `function` from its piece `part`, other than by a call? */
static bool has_way_out(const struct binary *binary, const struct piece *function,
                        const struct piece *part)
{
    bool runs_off = true;
    struct sweep sweep = sweep_over(binary, part->range);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        if (instruction_jumps(&next)
                ? !holds(function, next.target) && !holds(function->cold, next.target)
                : !instruction_goes_on(&next) && next.kind != INSTRUCTION_TRAP)
            return true;
        if (next.kind != INSTRUCTION_PADDING)
            runs_off = instruction_goes_on(&next) && !instruction_calls(&next);
    }
    return runs_off;
}

static const char *name_of(const struct piece *piece)
{
    const char *name = piece && piece->stub ? piece->stub->name : piece ? piece->symbol : NULL;
    return name ? name : "";
}

static enum verdict judge(const struct function_table *table, const struct piece *piece)
{
    const char *name = name_of(piece);
    const struct piece *body = piece->stub ? functions_at(table, piece->stub->definition) : piece;
    if (!body)
        return known_not_to_return(name) ? NEVER_RETURNS : MAY_RETURN;
    /* A name like `err` is the program's own if it defines it; the rest always mean the same. */
    if ((*name == '_' || strstr(name, "longjmp")) && known_not_to_return(name))
        return NEVER_RETURNS;
    const bool way_out = has_way_out(table->binary, body, body) ||
                         (body->cold && has_way_out(table->binary, body, body->cold));
    return way_out ? MAY_RETURN : NEVER_RETURNS;
}

bool returns_from(struct returns *returns, const struct instruction *call)
{
    const struct function_table *table = returns->table;
    uint64_t target = call->target;
    if (call->kind == INSTRUCTION_CALL_SLOT) {
        const struct slot *slot = symbols_slot(table->symbols, target);
        if (!slot || !slot->definition)
            return !slot || !known_not_to_return(slot->name);
        target = slot->definition;
    }
    const struct piece *piece = functions_at(table, target);
    if (!piece || piece->range.start != target)
        return true;
    atomic_uchar *verdict = &returns->verdicts[piece - table->pieces];
    if (*verdict == UNKNOWN)
        *verdict = judge(table, piece);
    return *verdict == MAY_RETURN;
}

static bool is_error(const char *name)
{
    return strcmp(name, "error") == 0 || strcmp(name, "error_at_line") == 0;
}

bool returns_not_elsewhere(const struct returns *returns, const struct instruction *call)
{
    if (key_table_find(&returns->last_calls, &call->target) == INTERN_MISSING)
        return false;
    const struct piece *callee = functions_at(returns->table, call->target);
    const struct slot *slot =
        callee ? callee->stub : symbols_slot(returns->table->symbols, call->target);
    return slot && !slot->definition && !is_error(slot->name);
}

bool returns_only_sometimes(const struct returns *returns, const struct instruction *call)
{
    const struct function_table *table = returns->table;
    const struct piece *callee = functions_at(table, call->target);
    if (!callee || callee->stub)
        return is_error(name_of(callee));
    struct sweep sweep = sweep_over(table->binary, callee->range);
    for (struct instruction next; sweep_next(&sweep, &next);) {
        const char *name =
            next.kind == INSTRUCTION_CALL ? name_of(functions_at(table, next.target)) : "";
        if (strcmp(name, "abort") == 0 || strcmp(name, "exit") == 0)
            return true;
    }
    return false;
}
