#include "db/sources/hpctoolkit/copies.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"

bool copies_add(struct copies *copies, uint32_t file, const char *path)
{
    char *joined = path_join(copies->folder, path);
    char *real = realpath(*path == '/' ? path : joined, NULL);
    const bool found = real && !file_is_folder(real) && path_is_inside(real, copies->folder);
    if (found)
        merge_source_file(copies->merge, file, real, false);
    copies->found += found;
    free(real);
    free(joined);
    return found;
}

void copies_note(const struct copies *copies)
{
    if (!copies->found)
        merge_note(copies->merge, "the database has no copies of source files");
}
