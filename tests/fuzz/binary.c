/*
 * The analysis of a binary: ELF, DWARF, flow graphs and the scanners of source files. An input is a
 * source file, a binary, and perhaps a file with more of its debug information; or a source alone.
 */
#include <elf.h>
#include <stdlib.h>

#include "common/hash.h"
#include "common/memory.h"
#include "struct/listing.h"
#include "struct/source/scan.h"
#include "tests/fuzz/support.h"
#include "tests/unit/struct_checks.h"

enum { SOURCE, BINARY, COMPANION, PARTS };

size_t LLVMFuzzerMutate(uint8_t *bytes, size_t size, size_t most);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed);
const char *__lsan_default_suppressions(void); /* NOLINT(bugprone-reserved-identifier) */

/* libdwarf does not free everything on its own error paths. */
const char *__lsan_default_suppressions(void) /* NOLINT(bugprone-reserved-identifier) */
{
    return "leak:libdwarf.so\n";
}

/* The contents of a section, or else the whole file. */
static struct fuzz_part choose_section(struct fuzz_part file, unsigned *seed)
{
    Elf64_Ehdr header;
    Elf64_Shdr section;
    if (file.size < sizeof header)
        return file;
    memcpy(&header, file.bytes, sizeof header);
    const size_t end = (1 + (size_t)rand_r(seed) % (header.e_shnum + 1U)) * sizeof section;
    if (header.e_shoff > file.size || end > file.size - header.e_shoff)
        return file;
    memcpy(&section, file.bytes + header.e_shoff + end - sizeof section, sizeof section);
    return section.sh_size && section.sh_offset < file.size &&
                   section.sh_size <= file.size - section.sh_offset
               ? (struct fuzz_part){ file.bytes + section.sh_offset, section.sh_size }
               : file;
}

static size_t mutate_source(uint8_t *bytes, size_t size, size_t most, size_t source_size)
{
    const size_t rest = size - source_size;
    memmove(bytes + most - rest, bytes + source_size, rest);
    if (most > rest)
        source_size = LLVMFuzzerMutate(bytes, source_size, most - rest);
    memmove(bytes + source_size, bytes + most - rest, rest);
    return source_size + rest;
}

/* In an ELF file nothing may move. The longer of two sections is changed, in a short stretch. */
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t most, unsigned seed)
{
    struct fuzz_part parts[PARTS];
    const size_t count = fuzz_unpack(bytes, size, parts, PARTS);
    if (count == 1 || rand_r(&seed) % 8 == 0)
        return mutate_source(bytes, size, most, parts[SOURCE].size);
    const struct fuzz_part file = parts[BINARY + (size_t)rand_r(&seed) % (count - 1)];
    const struct fuzz_part a = choose_section(file, &seed), b = choose_section(file, &seed);
    const struct fuzz_part chosen = a.size > b.size ? a : b;
    if (!chosen.size)
        return size;
    const size_t start = (size_t)rand_r(&seed) % chosen.size, left = chosen.size - start;
    const size_t wanted = (size_t)1 << rand_r(&seed) % 7, length = wanted < left ? wanted : left;
    LLVMFuzzerMutate(bytes + (chosen.bytes - bytes) + start, length, length);
    return size;
}

static void check_scanner(bool (*scanner)(struct scan *scan, const char *text), const char *text)
{
    struct scan scan = { .open = NO_STATEMENT };
    const bool adds_up = scanner(&scan, text) && scan.open == NO_STATEMENT;
    for (size_t i = 0; adds_up && i < scan.found.count; i++) {
        const struct statement *s = &scan.found.items[i];
        FUZZ_EXPECT(s->parent == NO_STATEMENT || s->parent < i);
        FUZZ_EXPECT(s->begin <= s->keyword && s->keyword <= s->head_end);
        FUZZ_EXPECT(!s->end || (s->head_end <= s->end && statement_at(&scan.found, s->keyword)));
    }
    buffer_free(&scan.directive);
    free(scan.found.items);
}

/* What db and the viewer ask about one address. */
static void check_on_demand(const struct outline *whole, uint64_t address)
{
    struct error err;
    const struct outline_request request = { .path = "app",
                                             .addresses = &address,
                                             .address_count = 1 };
    struct outline *part = outline_analyse(&request, &err);
    FUZZ_EXPECT(part && outline_find(part, address) && is_part_of(part, whole));
    outline_destroy(part);
    struct listing listing;
    if (listing_create(&listing, "app", address, &err))
        listing_find("app", listing.function);
    listing_free(&listing);
    free(outline_name_variable("app", address));
}

static void check_analysis(uint64_t chance)
{
    struct error err;
    struct outline *outline = outline_analyse(&(struct outline_request){ .path = "app" }, &err);
    if (!outline) {
        FUZZ_EXPECT(strstr(err.text, "app: ") == err.text);
        return;
    }
    FUZZ_EXPECT(scopes_nest(outline));
    FUZZ_EXPECT(spans_are_found(outline));
    /* Each costs more than the analysis, so only some inputs get it. */
    if (chance % 16 == 0 && outline->span_count)
        check_on_demand(outline, outline->spans[chance / 16 % outline->span_count].start);
    else if (chance % 4 == 1)
        FUZZ_EXPECT(survives_a_file(outline, "app.struct", 1));
    outline_destroy(outline);
}

void fuzz_one(const uint8_t *bytes, size_t size)
{
    struct fuzz_part parts[PARTS];
    const size_t count = fuzz_unpack(bytes, size, parts, PARTS);
    if (count == 1) {
        char *text = fuzz_text(bytes, size);
        check_scanner(scan_c_family, text);
        check_scanner(scan_free_fortran, text);
        check_scanner(scan_fixed_fortran, text);
        free(text);
        return;
    }
    static const char *const sources[] = { "app.c", "app.cpp", "app.f90", "app.f" };
    for (size_t i = 0; i < LENGTH(sources); i++)
        if (memmem(bytes, size, sources[i], strlen(sources[i]) + 1))
            fuzz_write(sources[i], parts[SOURCE].bytes, parts[SOURCE].size);
    fuzz_write("app", parts[BINARY].bytes, parts[BINARY].size);
    if (count > COMPANION) {
        const struct fuzz_part more = parts[COMPANION];
        const bool is_package = memmem(more.bytes, more.size, "cu_index", strlen("cu_index"));
        fuzz_write(is_package ? "app.dwp" : "app.dwo", more.bytes, more.size);
    }
    check_analysis(hash_bytes(bytes, size, 0));
}
