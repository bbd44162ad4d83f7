/* The text of `perf script`. Saving it with Windows' line endings changes nothing. */
#include "common/buffer.h"
#include "tests/fuzz/building.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    fuzz_write("script", bytes, size);
    struct database *db = fuzz_build("script", "database", 1);
    if (!db || size % 4 || memchr(bytes, '\r', size) || *bytes < ' ' || *bytes == 0x28 ||
        (size > 3 && bytes[3] == 0x18)) { /* it may be packed */
        database_close(db);
        return;
    }
    struct buffer saved = { 0 };
    for (size_t i = 0; i < size; i++) {
        buffer_add(&saved, "\r", bytes[i] == '\n');
        buffer_add(&saved, &bytes[i], 1);
    }
    fuzz_write("saved", saved.bytes, saved.size);
    fuzz_expect_alike(db, fuzz_build("saved", "second", 1));
    buffer_free(&saved);
}
