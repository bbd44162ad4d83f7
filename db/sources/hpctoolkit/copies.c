#include "db/sources/hpctoolkit/copies.h"

#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "db/sources/hpctoolkit/format.h"
#include "db/sources/source_code.h"

/* The folder of copies may not itself be a link that leads out. */
static bool is_copy(const char *real, const char *folder)
{
    char *top = realpath(folder, NULL), *start = top ? path_join(top, HPC_COPIES "/") : NULL;
    const bool is_inside = start && strncmp(real, start, strlen(start)) == 0;
    free(start);
    free(top);
    return is_inside && !file_is_folder(real);
}

bool copies_add(struct copies *copies, uint32_t file, const char *path)
{
    char *joined = path_join(copies->folder, path);
    char *real = realpath(*path == '/' ? path : joined, NULL);
    const bool found = real && is_copy(real, copies->folder);
    if (found && source_code_is_at(real))
        merge_source_file(copies->merge, file, real, false);
    else if (found)
        source_code_note_refusal(copies->merge, path);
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
