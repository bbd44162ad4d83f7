/* HPCToolkit's databases of version 4. */
#include "common/memory.h"
#include "tests/fuzz/building.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    static const char *const paths[] = { "given/meta.db", "given/profile.db", "given/trace.db",
                                         "given/cct.db" };
    struct fuzz_part parts[LENGTH(paths)];
    const size_t count = fuzz_unpack(bytes, size, parts, LENGTH(parts));
    for (size_t i = 0; i < count; i++)
        fuzz_write(paths[i], parts[i].bytes, parts[i].size);
    if (count == LENGTH(paths))
        fuzz_write("given/src/a.c", "int a;\n", 7);
    database_close(fuzz_build("given", "database", 1));
}
