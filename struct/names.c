#include "struct/names.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/memory.h"
#include "common/text.h"
#include "struct/demangle.h"

enum { LONGEST_TEXT = 16 * 1024, LONGEST_CHARACTER = 4 };

static bool is_plain(const char *text)
{
    size_t length = 0;
    while (length < LONGEST_TEXT && text[length] >= ' ' && text[length] <= '~')
        length++;
    return !text[length];
}

/* Cut last, and between characters, so that doing it again changes nothing. */
static const char *clean_and_cut(struct buffer *out, const char *text)
{
    char *start = memory_printf("%.*s", LONGEST_TEXT + LONGEST_CHARACTER, text);
    text_clean(out, start);
    free(start);
    if (out->size > LONGEST_TEXT)
        for (out->size = LONGEST_TEXT; (out->bytes[out->size] & 0xc0) == 0x80;)
            out->size--;
    return buffer_text(out);
}

const char *names_keep(struct names *names, const char *text)
{
    struct buffer clean = { 0 };
    if (!is_plain(text))
        text = clean_and_cut(&clean, text);
    pthread_mutex_lock(&names->lock);
    const char *kept = string_table_keep(names->table, text);
    pthread_mutex_unlock(&names->lock);
    buffer_free(&clean);
    return kept;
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

const char *names_function(struct names *names, const char *symbol, const char *suffix)
{
    char *bare = memory_new(strnlen(symbol, LONGEST_TEXT) + 1, 1);
    memcpy(bare, symbol, strnlen(symbol, LONGEST_TEXT));
    if (*bare)
        bare[1 + strcspn(bare + 1, "@")] = '\0';
    drop_clone_suffixes(bare);
    char *readable = demangle(bare, LONGEST_TEXT);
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
