#include "struct/outline.h"

#include <stdlib.h>

#include "struct/elf/binary.h"

void outline_destroy(struct outline *outline)
{
    if (!outline)
        return;
    free(outline->scopes);
    free(outline->spans);
    free(outline->warnings);
    string_table_free(&outline->strings);
    free(outline);
}

const struct outline_span *outline_find(const struct outline *outline, uint64_t address)
{
    const struct outline_span *spans = outline->spans;
    const size_t n = count_up_to(spans, outline->span_count, sizeof *spans, address);
    return n && address < spans[n - 1].end ? &spans[n - 1] : NULL;
}

bool outline_binary_id(const char *path, char id[MODULE_ID_SIZE], struct error *err)
{
    struct binary *binary = binary_open(path, err);
    if (!binary)
        return false;
    module_id(&binary->image, id);
    binary_close(binary);
    return true;
}
