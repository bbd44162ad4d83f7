#include "db/sources/source_code.h"

#include <string.h>
#include <strings.h>

#include "common/file.h"
#include "common/memory.h"

bool source_code_is_at(const char *real_path)
{
    static const char *const suffixes[] = {
        "c",   "h",   "i",   "inc", "def",  "cc",   "cp",   "cpp",   "cxx", "c++", "cppm", "ixx",
        "ii",  "hh",  "hpp", "hxx", "h++",  "inl",  "icc",  "ipp",   "tcc", "tpp", "txx",  "cu",
        "cuh", "hip", "cl",  "f",   "for",  "ftn",  "fpp",  "f77",   "f90", "f95", "f03",  "f08",
        "f18", "fi",  "fh",  "cuf", "fypp", "s",    "asm",  "y",     "yy",  "l",   "ll",   "rs",
        "go",  "d",   "m",   "mm",  "zig",  "jl",   "upc",  "py",    "pyx", "pxd", "pxi",  "adb",
        "ads", "pas", "nim", "ml",  "hs",   "ispc", "chpl", "swift", "src",
    };
    const char *dot = strrchr(path_base(real_path), '.');
    if (!dot) /* as the headers of C++ itself */
        return strstr(real_path, "/include/") != NULL;
    for (size_t i = 0; i < LENGTH(suffixes); i++)
        if (strcasecmp(dot + 1, suffixes[i]) == 0)
            return true;
    return false;
}

void source_code_note_refusal(struct merge *merge, const char *path)
{
    merge_note(merge, "%s was not copied, since it is not named like source code", path);
}
