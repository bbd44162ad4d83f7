#include "struct/listing.h"

#include <Zydis/Zydis.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "struct/elf/binary.h"
#include "struct/elf/symbols.h"
#include "struct/names.h"
#include "struct/outline.h"

enum { TEXT_SIZE = 256 };

struct lister {
    struct listing *listing;
    const struct binary *binary;
    ZydisDecoder decoder;
    ZydisFormatter formatter;
    uint64_t *targets; /* of calls, by instruction; 0 for others */
    size_t capacity, target_capacity;
};

static uint32_t function_of(const struct outline *outline, uint32_t scope, uint32_t *loop_depth)
{
    for (*loop_depth = 0; outline->scopes[scope].parent != OUTLINE_NO_PARENT;
         scope = outline->scopes[scope].parent)
        *loop_depth += outline->scopes[scope].kind == OUTLINE_LOOP;
    return scope;
}

/* Returns its size. */
static size_t add_instruction(struct lister *lister, struct listed_instruction listed)
{
    struct listing *listing = lister->listing;
    const struct cursor bytes = binary_at(lister->binary, listed.address);
    ZydisDecodedInstruction decoded = { 0 };
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    char text[TEXT_SIZE] = "(not an instruction)";
    ZyanU64 target = 0;
    const bool ok = ZYAN_SUCCESS(ZydisDecoderDecodeFull(&lister->decoder, bytes.at,
                                                        cursor_left(&bytes), &decoded, operands));
    if (ok)
        ZydisFormatterFormatInstruction(&lister->formatter, &decoded, operands,
                                        decoded.operand_count_visible, text, sizeof text,
                                        listed.address, NULL);
    if (ok && decoded.mnemonic == ZYDIS_MNEMONIC_CALL &&
        operands->type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        ZydisCalcAbsoluteAddress(&decoded, operands, listed.address, &target);
    listed.size = ok ? decoded.length : 1;
    listed.text = string_table_keep(&listing->texts, text);
    listing->instructions =
        memory_grow(listing->instructions, &lister->capacity, listing->count + 1, sizeof listed);
    lister->targets =
        memory_grow(lister->targets, &lister->target_capacity, listing->count + 1, sizeof target);
    lister->targets[listing->count] = target;
    listing->instructions[listing->count++] = listed;
    return listed.size;
}

static void add_function(struct lister *lister, const struct outline *outline, uint32_t function)
{
    struct string_table *texts = &lister->listing->texts;
    lister->listing->function = string_table_keep(texts, outline->scopes[function].name);
    for (size_t i = 0; i < outline->span_count; i++) {
        const struct outline_span *span = &outline->spans[i];
        struct listed_instruction listed = {
            span->start, NULL, string_table_keep(texts, span->file), span->line, 0, 0
        };
        if (function_of(outline, span->scope, &listed.loop_depth) == function)
            while (listed.address < span->end)
                listed.address += add_instruction(lister, listed);
    }
}

static void name_callees(const struct lister *lister, const char *path)
{
    struct listing *listing = lister->listing;
    uint64_t *sorted = memory_new(listing->count, sizeof *sorted);
    size_t count = 0;
    for (size_t i = 0; i < listing->count; i++)
        if (lister->targets[i])
            sorted[count++] = lister->targets[i];
    memory_sort(sorted, count, sizeof *sorted, compare_keys);
    struct error ignored;
    struct outline *outline = outline_analyse(
        &(struct outline_request){ .path = path, .addresses = sorted, .address_count = count },
        &ignored);
    for (size_t i = 0; outline && i < listing->count; i++) {
        const struct outline_span *span =
            lister->targets[i] ? outline_find(outline, lister->targets[i]) : NULL;
        if (!span)
            continue;
        char *text = memory_printf(
            "%s <%s>", listing->instructions[i].text,
            outline->scopes[function_of(outline, span->scope, &(uint32_t){ 0 })].name);
        listing->instructions[i].text = string_table_keep(&listing->texts, text);
        free(text);
    }
    outline_destroy(outline);
    free(sorted);
}

static void start_formatter(ZydisFormatter *formatter)
{
    static const ZydisFormatterProperty paddings[] = { ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                                                       ZYDIS_FORMATTER_PROP_DISP_PADDING,
                                                       ZYDIS_FORMATTER_PROP_IMM_PADDING };
    ZydisFormatterInit(formatter, ZYDIS_FORMATTER_STYLE_ATT);
    ZydisFormatterSetProperty(formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    for (size_t i = 0; i < LENGTH(paddings); i++)
        ZydisFormatterSetProperty(formatter, paddings[i], ZYDIS_PADDING_DISABLED);
}

uint64_t listing_find(const char *path, const char *function)
{
    struct binary *binary = binary_open(path, &(struct error){ 0 });
    struct symbols symbols = { 0 };
    struct string_table texts = { 0 };
    struct names names = { &texts, PTHREAD_MUTEX_INITIALIZER };
    uint64_t address = 0;
    size_t found = 0;
    if (binary)
        symbols_read(&symbols, binary, NULL);
    for (size_t i = 0; i < symbols.count; i++) {
        const struct symbol *symbol = &symbols.items[i];
        if (!symbol_is_cold(symbol->name) &&
            strcmp(names_function(&names, symbol->name, ""), function) == 0 && !found++)
            address = symbol->address;
    }
    string_table_free(&texts);
    symbols_free(&symbols);
    binary_close(binary);
    return found == 1 ? address : 0;
}

bool listing_create(struct listing *listing, const char *path, uint64_t address, struct error *err)
{
    *listing = (struct listing){ 0 };
    struct binary *binary = binary_open(path, err);
    struct outline *outline = NULL;
    if (binary && binary->header.e_machine != EM_X86_64)
        error_format(err, "%s: is not x86-64 code, the only kind that can be listed", path);
    else if (binary)
        outline = outline_analyse(
            &(struct outline_request){ .path = path, .addresses = &address, .address_count = 1 },
            err);
    const struct outline_span *span = outline ? outline_find(outline, address) : NULL;
    if (span) {
        struct lister lister = { .listing = listing, .binary = binary };
        ZydisDecoderInit(&lister.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
        start_formatter(&lister.formatter);
        add_function(&lister, outline, function_of(outline, span->scope, &(uint32_t){ 0 }));
        name_callees(&lister, path);
        free(lister.targets);
    } else if (outline) {
        error_format(err, "%s: has no function at 0x%" PRIx64, path, address);
    }
    outline_destroy(outline);
    binary_close(binary);
    return span != NULL;
}

void listing_free(struct listing *listing)
{
    free(listing->instructions);
    string_table_free(&listing->texts);
}
