#include "struct/demangle.h"

#include <ctype.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "config.h"
#include "struct/time_limit.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum { OPTIONS = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP };

#ifndef DMGL_NO_RECURSE_LIMIT /* before 2019 libiberty had no limit */
#define DMGL_NO_RECURSE_LIMIT 0
#endif

/* By default libiberty refuses a longer C++ symbol, for fear of the stack that it needs. */
enum { LONGEST_ORDINARY = 1024, LARGEST_STACK = 128 << 20 };

typedef int demangler(const char *symbol, int options, demangle_callbackref take, void *state);

/*
 * Before 2020 libiberty lacks this function, so the reference is weak. That takes nothing from an
 * archive, but the one to cplus_demangle does.
 */
/* NOLINTNEXTLINE(readability-redundant-declaration) */
extern demangler rust_demangle_callback __attribute__((weak));
__attribute__((used)) static char *(*const links_all_demanglers)(const char *,
                                                                 int) = cplus_demangle;

bool symbol_is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* A module's procedure, as gfortran and Flang spell it. NULL for other names. */
static char *demangle_fortran(const char *symbol)
{
    static const struct spelling {
        const char *before, *between;
    } spellings[] = { { "__", "_MOD_" }, { "_QM", "P" } };
    static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789_";
    for (const struct spelling *s = spellings; s < spellings + LENGTH(spellings); s++) {
        if (strncmp(symbol, s->before, strlen(s->before)) != 0)
            continue;
        const char *module = symbol + strlen(s->before), *between = strstr(module, s->between);
        if (!between || !islower((unsigned char)*module))
            continue;
        const char *name = between + strlen(s->between), *rest = name + strspn(name, letters);
        if (rest > name && (!*rest || *rest == '.'))
            return memory_printf("%.*s::%s", (int)(between - module), module, name);
    }
    return NULL;
}

/* A symbol refers back to its own parts, so a short one can stand for gigabytes. */
struct spelling_out {
    demangler *spell;
    const char *symbol;
    char *name; /* has room for `enough` bytes and one more */
    size_t length, enough;
    int options;
    jmp_buf escape; /* safe, since the demanglers keep their state on the stack */
};

static void take_text(const char *text, size_t size, void *state)
{
    struct spelling_out *out = state;
    const size_t room = out->enough + 1 - out->length, taken = size < room ? size : room;
    memcpy(out->name + out->length, text, taken);
    out->length += taken;
    if (out->length > out->enough)
        longjmp(out->escape, 1);
}

/* Leaves a length of 0 on failure. */
static void spell_out(void *state)
{
    struct spelling_out *out = state;
    if (!setjmp(out->escape) && !out->spell(out->symbol, out->options, take_text, out))
        out->length = 0;
}

/* To find a pack, libiberty walks all that a type stands for, and writes nothing meanwhile. */
static bool may_have_pack(const char *symbol)
{
    return strstr(symbol, "Dp") || strstr(symbol, "sp") || strstr(symbol, "sZ") ||
           strstr(symbol, "sP");
}

/* Likewise it counts through the lifetimes that a Rust type binds. Real ones take one digit. */
static bool may_bind_thousands(const char *symbol)
{
    for (const char *at = symbol; (at = strchr(at + 1, 'G'));) {
        const char *end = at + 1;
        if (at[-1] != 'F' && at[-1] != 'D')
            continue;
        while (isalnum((unsigned char)*end))
            end++;
        if (*end == '_' && end - at > 3)
            return true;
        at = end - 1;
    }
    return false;
}

static void *spell_out_in_time(void *state)
{
    struct spelling_out *out = state;
    if (!may_have_pack(out->symbol))
        spell_out(out);
    else if (!time_limit_run(spell_out, out))
        out->length = 0;
    return NULL;
}

/*
 * libiberty prints at most 1,024 levels deep, but may parse a level deeper with each character. It
 * also keeps 16 bytes for each pair of a template and a reference, and may count either twice.
 */
static uint64_t stack_needed(const char *symbol)
{
    uint64_t templates = 0, references = 0, length = 0;
    for (; symbol[length]; length++) {
        templates += symbol[length] == 'I';
        references += symbol[length] == 'R' || symbol[length] == 'O';
    }
    return (4 << 20) + 1024 * length + 64 * templates * references;
}

/* In a thread with enough stack, whatever the caller has. */
static void spell_out_long(struct spelling_out *out)
{
    const uint64_t size = stack_needed(out->symbol);
    pthread_attr_t attributes;
    pthread_t thread;
    out->options |= DMGL_NO_RECURSE_LIMIT;
    pthread_attr_init(&attributes);
    if (size <= LARGEST_STACK && pthread_attr_setstacksize(&attributes, size) == 0 &&
        pthread_create(&thread, &attributes, spell_out_in_time, out) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

char *demangle(const char *symbol, size_t enough)
{
    if (!symbol_is_mangled(symbol))
        return demangle_fortran(symbol);
    struct spelling_out out = { rust_demangle_callback, symbol, memory_resize(NULL, enough + 1, 1),
                                .enough = enough, .options = OPTIONS };
    /* Rust's older symbols are valid for C++ too. */
    if (out.spell && !(symbol[1] == 'R' && may_bind_thousands(symbol)))
        spell_out(&out);
    if (!out.length) {
        out.spell = cplus_demangle_v3_callback;
        if (strlen(symbol) > LONGEST_ORDINARY)
            spell_out_long(&out);
        else
            spell_out_in_time(&out);
    }
    char *name = out.length ? memory_printf("%.*s", (int)out.length, out.name) : NULL;
    free(out.name);
    return name;
}
