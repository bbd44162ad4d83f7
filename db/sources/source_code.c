#include "db/sources/source_code.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/memory.h"
#include "common/pattern.h"

bool source_code_is_at(const char *real_path)
{
    static const char suffixes[] =
        "[chifslydm]|[fhi][0-9][0-9]|inc|def|cc|cp|cppm|ii|hh|[chit]pp|[chit]xx|[ch]++|inl|icc|tcc|"
        "tpl|tmpl|impl|ih|ci|cu|cuh|hip|cl|okl|for|ftn|ftn90|fpp|fi|fh|cuf|fypp|fcm|cmn|blk|pf|asm|"
        "yy|ypp|ll|lex|rl|rs|go|mm|zig|jl|upc|py|pyx|pxd|pxi|adb|ads|pas|nim|ml|hs|ispc|chpl|swift|"
        "src";
    if (!strchr(path_base(real_path), '.')) /* as the headers of C++ itself */
        return strstr(real_path, "/include/") != NULL;
    char *name = memory_string(path_base(real_path));
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (path_has_suffix(name, ".in")) /* a template, which #line leads to */
        *strrchr(name, '.') = '\0';
    const char *dot = strrchr(name, '.');
    const bool is_code = dot && glob_matches_any(suffixes, dot + 1);
    free(name);
    return is_code;
}

void source_code_note_refusal(struct merge *merge, const char *path)
{
    merge_note(merge, "%s was not copied, since it is not named like source code", path);
}
