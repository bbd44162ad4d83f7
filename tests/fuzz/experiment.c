/* HPCToolkit's experiment.xml, with .metric-db files and a copy of a source beside it. */
#include "common/memory.h"
#include "tests/fuzz/building.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static const char *const paths[] = { "given/experiment.xml",
                                         "given/1.app-000000-000-a8c00270-16040-0.metric-db",
                                         "given/1.app-000001-000-a8c00270-16041-0.metric-db",
                                         "given/odd.metric-db" };
    struct fuzz_part parts[LENGTH(paths)];
    const size_t count = fuzz_unpack(bytes, size, parts, LENGTH(parts));
    for (size_t i = 0; i < count; i++)
        fuzz_write(paths[i], parts[i].bytes, parts[i].size);
    if (count > 1)
        fuzz_write("given/src/a.c", "int a;\n", 7);
    database_close(fuzz_build("given", "database", 1));
}
