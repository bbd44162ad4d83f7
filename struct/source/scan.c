#include "struct/source/scan.h"

#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

/* What follows `word` in `text`, less blanks and an opening bracket. NULL if it is not there. */
static const char *after_word(const char *text, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = text; (at = strstr(at, word)); at += length)
        if ((at == text || !is_word_character(at[-1])) && !is_word_character(at[length]))
            return at + length + strspn(at + length, " \t(");
    return NULL;
}

static void take_directive(struct statement *statement, const char *text, uint32_t line)
{
    static const char *const words[] = { "for", "do", "loop", "taskloop", "distribute", "simd" };
    for (size_t i = 0; i < LENGTH(words); i++)
        statement->parallel |= after_word(text, words[i]) && !after_word(text, "end");
    if (!statement->parallel)
        return;
    statement->begin = line;
    const char *collapse = after_word(text, "collapse"), *schedule = after_word(text, "schedule");
    if (collapse)
        statement->collapse = (uint32_t)strtoul(collapse, NULL, 10);
    const char *plain = schedule ? after_word(schedule, "static") : NULL;
    statement->chunked = schedule && (!plain || *plain != ')');
}

struct statement *scan_open(struct scan *scan, uint32_t line)
{
    struct statements *all = &scan->found;
    all->items = memory_grow(all->items, &all->capacity, all->count + 1, sizeof *all->items);
    struct statement *statement = &all->items[all->count];
    *statement = (struct statement){
        .begin = line, .keyword = line, .head_end = line, .parent = scan->open, .collapse = 1
    };
    scan->open = all->count++;
    if (scan->directive_line)
        take_directive(statement, buffer_text(&scan->directive), scan->directive_line);
    return statement;
}

struct statement *scan_close(struct scan *scan, uint32_t line)
{
    struct statement *statement = &scan->found.items[scan->open];
    statement->end = line;
    scan->open = statement->parent;
    return statement;
}
