#include "struct/demangle.h"

#include <ctype.h>
#include <setjmp.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "config.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum { OPTIONS = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP };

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
    struct buffer name;
    size_t enough;
    jmp_buf escape; /* safe, since the demanglers keep their state on the stack */
};

static void take_text(const char *text, size_t size, void *state)
{
    struct spelling_out *out = state;
    buffer_add(&out->name, text, size);
    if (out->name.size > out->enough)
        longjmp(out->escape, 1);
}

static bool try_demangler(demangler *spell, const char *symbol, struct spelling_out *out)
{
    out->name.size = 0;
    if (setjmp(out->escape))
        return true;
    return spell(symbol, OPTIONS, take_text, out) && out->name.size;
}

char *demangle(const char *symbol, size_t enough)
{
    if (!symbol_is_mangled(symbol))
        return demangle_fortran(symbol);
    struct spelling_out out = { .enough = enough };
    /* Rust's older symbols are valid for C++ too. */
    if (rust_demangle_callback && try_demangler(rust_demangle_callback, symbol, &out))
        return buffer_text(&out.name);
    if (try_demangler(cplus_demangle_v3_callback, symbol, &out))
        return buffer_text(&out.name);
    buffer_free(&out.name);
    return NULL;
}
