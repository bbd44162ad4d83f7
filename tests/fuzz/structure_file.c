/* Structure files: what is accepted can be searched, printed, written and read again alike. */
#include "struct/print.h"
#include "tests/fuzz/support.h"
#include "tests/unit/struct_checks.h"

void fuzz_one(const uint8_t *bytes, size_t size)
{
    struct error err;
    fuzz_write("given.struct", bytes, size);
    struct outline *outline = outline_read("given.struct", &err);
    if (!outline) {
        FUZZ_EXPECT(strstr(err.text, "given.struct: ") == err.text && strchr(err.text, '\n'));
        return;
    }
    FUZZ_EXPECT(scopes_nest(outline));
    FUZZ_EXPECT(spans_are_found(outline));
    FUZZ_EXPECT(survives_a_file(outline, "again.struct", 1));
    struct buffer out = { 0 };
    printer_named("csv")->print(outline, &out);
    printer_named("text")->print(outline, &out);
    for (size_t i = 0; i < out.size; i++)
        FUZZ_EXPECT(out.bytes[i] >= ' ' || out.bytes[i] == '\n');
    buffer_free(&out);
    outline_destroy(outline);
}
