#include "struct/debug/library.h"

#include <elf.h>
#include <pthread.h>
#include <stdlib.h>

#include "common/memory.h"

#ifdef DW_LIBDWARF_VERSION_MAJOR
#define NUMBERED_RELEASE 1
typedef Dwarf_Obj_Access_Interface_a access_interface;
typedef Dwarf_Obj_Access_Section_a access_section;
typedef Dwarf_Small byte_order;
#else
#define NUMBERED_RELEASE 0
typedef Dwarf_Obj_Access_Interface access_interface;
typedef Dwarf_Obj_Access_Section access_section;
typedef Dwarf_Endianness byte_order;
#endif

#if NUMBERED_RELEASE && (DW_LIBDWARF_VERSION_MAJOR > 0 || DW_LIBDWARF_VERSION_MINOR >= 8)
typedef Dwarf_Unsigned section_number;
#else
typedef Dwarf_Half section_number;
#endif

struct library_section {
    const char *name;
    const uint8_t *bytes;
    size_t size;
};

/* The first is unused, as in ELF. */
struct library_sections {
    struct library_section items[SECTION_COUNT + 1];
    size_t count;
};

struct library_session {
    struct library_sections sections;
    access_interface access;
    Dwarf_Debug handle;
};

/* NOLINTBEGIN(readability-non-const-parameter): libdwarf decides these signatures */
static int describe_section(void *object, section_number index, access_section *out, int *error)
{
    (void)error;
    const struct library_section *section = &((struct library_sections *)object)->items[index];
    const char *name = index ? section->name : "";
#if NUMBERED_RELEASE
    *out = (access_section){ .as_name = name, .as_type = SHT_PROGBITS, .as_size = section->size };
#else
    *out = (access_section){ .name = name, .type = SHT_PROGBITS, .size = section->size };
#endif
    return DW_DLV_OK;
}

static int load_section(void *object, section_number index, Dwarf_Small **bytes, int *error)
{
    (void)error;
    *bytes = (Dwarf_Small *)((struct library_sections *)object)->items[index].bytes;
    return *bytes ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}
/* NOLINTEND(readability-non-const-parameter) */

static byte_order little_endian(void *object)
{
    (void)object;
#if NUMBERED_RELEASE
    return DW_END_little;
#else
    return DW_OBJECT_LSB;
#endif
}

static Dwarf_Small word_size(void *object)
{
    (void)object;
    return 8;
}

static Dwarf_Unsigned section_count(void *object)
{
    return ((struct library_sections *)object)->count;
}

#if NUMBERED_RELEASE
static Dwarf_Unsigned file_size(void *object)
{
    const struct library_sections *sections = object;
    Dwarf_Unsigned size = sizeof(Elf64_Ehdr) + sections->count * sizeof(Elf64_Shdr);
    for (size_t i = 0; i < sections->count; i++)
        size += sections->items[i].size;
    return size;
}

static const Dwarf_Obj_Access_Methods_a methods = {
    .om_get_section_info = describe_section,
    .om_get_byte_order = little_endian,
    .om_get_length_size = word_size,
    .om_get_pointer_size = word_size,
    .om_get_filesize = file_size,
    .om_get_section_count = section_count,
    .om_load_section = load_section,
};
#else
static const Dwarf_Obj_Access_Methods methods = {
    .get_section_info = describe_section,
    .get_byte_order = little_endian,
    .get_length_size = word_size,
    .get_pointer_size = word_size,
    .get_section_count = section_count,
    .load_section = load_section,
};
#endif

/* Everything is freed by hand, so libdwarf need not keep its slow list of allocations. */
static void start_library(void)
{
    dwarf_set_de_alloc_flag(0);
}

/* libdwarf sorts sections into groups with the help of global variables. */
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;

struct library_session *library_open(const struct sections *sections, Dwarf_Debug *handle)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_library);
    struct library_session *session = memory_new(1, sizeof *session);
    static const enum debug_section shown[] = {
        SECTION_INFO,     SECTION_ABBREV,      SECTION_STR,
        SECTION_LINE_STR, SECTION_STR_OFFSETS, SECTION_ADDR
    };
    session->sections.count = 1;
    for (size_t i = 0; i < LENGTH(shown); i++) {
        const struct cursor *contents = &sections->of[shown[i]];
        if (cursor_left(contents))
            session->sections.items[session->sections.count++] =
                (struct library_section){ section_names[shown[i]], contents->at,
                                          cursor_left(contents) };
    }
    session->access = (access_interface){ &session->sections, &methods };
    Dwarf_Error error = NULL;
    pthread_mutex_lock(&opening);
    const int result = dwarf_object_init_b(&session->access, NULL, NULL, DW_GROUPNUMBER_ANY,
                                           &session->handle, &error);
    pthread_mutex_unlock(&opening);
    if (result == DW_DLV_OK) {
        *handle = session->handle;
        return session;
    }
    if (result == DW_DLV_ERROR)
        dwarf_dealloc(NULL, error, DW_DLA_ERROR);
    free(session);
    return NULL;
}

void library_close(struct library_session *session)
{
    if (!session)
        return;
#if NUMBERED_RELEASE
    dwarf_object_finish(session->handle);
#else
    Dwarf_Error ignored = NULL;
    dwarf_object_finish(session->handle, &ignored);
#endif
    free(session);
}
