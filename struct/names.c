#include "struct/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"
#include "config.h"

#define HAVE_DECL_BASENAME 1 /* or libiberty declares its own */
#ifdef HAVE_LIBIBERTY_DEMANGLE_H
#include <libiberty/demangle.h>
#else
#include <demangle.h>
#endif

enum { LONGEST_TEXT = 16 * 1024 };

static bool is_plain(const char *text)
{
    size_t length = 0;
    while (text[length] >= ' ' && text[length] <= '~')
        length++;
    return !text[length] && length <= LONGEST_TEXT;
}

const char *names_keep(struct names *names, const char *text)
{
    struct buffer clean = { 0 };
    if (!is_plain(text)) {
        char *cut = memory_printf("%.*s", LONGEST_TEXT, text);
        text_clean(&clean, cut);
        free(cut);
        text = buffer_text(&clean);
    }
    pthread_mutex_lock(&names->lock);
    const char *kept = string_table_keep(names->table, text);
    pthread_mutex_unlock(&names->lock);
    buffer_free(&clean);
    return kept;
}

bool symbol_is_mangled(const char *symbol)
{
    return symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R');
}

/* The length of `.WORD` or `.WORD.NUMBER` at the start of `text`, or 0. */
static size_t suffix_length(const char *text, const char *word)
{
    size_t length = 1 + strlen(word);
    if (strncmp(text + 1, word, length - 1) != 0 || (text[length] && text[length] != '.'))
        return 0;
    if (text[length] && isdigit((unsigned char)text[length + 1]))
        length += 1 + strspn(text + length + 1, "0123456789");
    return length;
}

bool symbol_is_cold(const char *symbol)
{
    const char *suffix = strstr(symbol, ".cold");
    return suffix && suffix_length(suffix, "cold");
}

const char *name_region_suffix(const char *name)
{
    static const char *const suffixes[] = { "._omp_fn.", ".omp_outlined", ".omp_task_entry." };
    for (const char *dot = name; (dot = strchr(dot, '.')); dot++)
        for (size_t i = 0; i < LENGTH(suffixes); i++)
            if (strncmp(dot, suffixes[i], strlen(suffixes[i])) == 0)
                return dot;
    return NULL;
}

bool name_is_region_body(const char *name)
{
    const char *suffix = name_region_suffix(name);
    for (const char *inner; suffix && (inner = name_region_suffix(suffix + 1));)
        suffix = inner;
    return suffix && strstr(suffix, "_debug__");
}

static void drop_clone_suffixes(char *symbol)
{
    static const char *const words[] = { "cold", "isra",     "constprop",
                                         "part", "lto_priv", "localalias",
                                         "llvm", "__uniq",   "specialized" };
    for (char *dot = symbol; *dot && (dot = strchr(dot + 1, '.'));) {
        size_t length = 0;
        for (size_t i = 0; i < LENGTH(words) && !length; i++)
            length = suffix_length(dot, words[i]);
        if (length) {
            memmove(dot, dot + length, strlen(dot + length) + 1);
            dot--;
        }
    }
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

/* NULL if `symbol` is readable as it is. */
static char *demangle(const char *symbol)
{
    if (symbol_is_mangled(symbol))
        return cplus_demangle(symbol, DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
    return demangle_fortran(symbol);
}

const char *names_function(struct names *names, const char *symbol, const char *suffix)
{
    char *bare = memory_string(symbol);
    if (*bare)
        bare[1 + strcspn(bare + 1, "@")] = '\0';
    drop_clone_suffixes(bare);
    char *readable = demangle(bare);
    const char *name = readable ? readable : bare;
    char *whole = *suffix ? memory_printf("%s%s", name, suffix) : NULL;
    const char *kept = names_keep(names, whole ? whole : name);
    free(whole);
    free(readable);
    free(bare);
    return kept;
}

static void simplify_path(struct buffer *out, const char *path)
{
    size_t removable = 0;
    if (*path == '/')
        buffer_add(out, "/", 1);
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        const bool up = length == 2 && strncmp(path, "..", 2) == 0;
        if (up && removable) {
            removable--;
            for (out->size--; out->size && out->bytes[out->size - 1] != '/';)
                out->size--;
        } else if (length > 1 || (length && *path != '.')) {
            buffer_add(out, path, length);
            buffer_add(out, "/", 1);
            removable += !up;
        }
    }
    if (out->size > 1)
        out->size--;
}

const char *names_path(struct names *names, const char *path)
{
    /* After a symbolic link, only the file system knows where `..` leads. */
    char *real = *path == '/' && strstr(path, "/../") ? realpath(path, NULL) : NULL;
    struct buffer simple = { 0 };
    simplify_path(&simple, real ? real : path);
    const char *kept = names_keep(names, buffer_text(&simple));
    buffer_free(&simple);
    free(real);
    return kept;
}

const char *names_real_path(struct names *names, const char *path)
{
    char *real = realpath(path, NULL);
    const char *kept = names_keep(names, real ? real : path);
    free(real);
    return kept;
}
