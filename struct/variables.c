#include <inttypes.h>

#include "common/memory.h"
#include "struct/elf/symbols.h"
#include "struct/names.h"
#include "struct/outline.h"

char *outline_name_variable(const char *path, uint64_t address)
{
    struct binary *binary = binary_open(path, &(struct error){ 0 });
    struct symbol symbol;
    char *text = NULL;
    if (binary && symbols_find_variable(binary, address, &symbol)) {
        struct string_table kept = { 0 };
        const char *name =
            names_function(&(struct names){ &kept, PTHREAD_MUTEX_INITIALIZER }, symbol.name, "");
        text = address > symbol.address
                   ? memory_printf("%s+0x%" PRIx64, name, address - symbol.address)
                   : memory_string(name);
        string_table_free(&kept);
    }
    binary_close(binary);
    return text;
}
