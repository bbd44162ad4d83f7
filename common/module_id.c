#include "common/module_id.h"

#include <string.h>

#include "common/cursor.h"
#include "common/hash.h"

/* Empty if the segment lies outside the file. */
static struct cursor contents(const struct module_image *image, const Elf64_Phdr *segment)
{
    if (!image->file_size)
        return cursor_over((const void *)(image->base + segment->p_vaddr), segment->p_filesz);
    struct cursor file = cursor_over((const void *)image->base, image->file_size);
    cursor_take(&file, segment->p_offset);
    const uint8_t *bytes = cursor_take(&file, segment->p_filesz);
    return file.failed ? file : cursor_over(bytes, segment->p_filesz);
}

void module_id_of_bytes(const uint8_t *bytes, size_t size, char *out)
{
    for (size_t i = 0; i < size && i < 32; i++) {
        *out++ = "0123456789abcdef"[bytes[i] >> 4];
        *out++ = "0123456789abcdef"[bytes[i] & 15];
    }
    *out = '\0';
}

static bool find_note(struct cursor notes, size_t alignment, char id[MODULE_ID_SIZE])
{
    const uint8_t *start = notes.at;
    while (cursor_left(&notes)) {
        const uint64_t name_size = cursor_fixed(&notes, 4), size = cursor_fixed(&notes, 4);
        const uint64_t type = cursor_fixed(&notes, 4);
        const uint8_t *name = cursor_take(&notes, name_size);
        cursor_take(&notes, (size_t)(start - notes.at) & (alignment - 1));
        const uint8_t *value = cursor_take(&notes, size);
        if (!name || !value)
            break;
        if (type == NT_GNU_BUILD_ID && name_size == 4 && memcmp(name, "GNU", 4) == 0 && size) {
            module_id_of_bytes(value, size, id);
            return true;
        }
        cursor_take(&notes, (size_t)(start - notes.at) & (alignment - 1));
    }
    return false;
}

bool module_build_id(const struct module_image *image, char id[MODULE_ID_SIZE])
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_NOTE &&
            find_note(contents(image, segment), segment->p_align == 8 ? 8 : 4, id))
            return true;
    }
    return false;
}

void module_id(const struct module_image *image, char id[MODULE_ID_SIZE])
{
    if (module_build_id(image, id))
        return;
    uint64_t hash = 0;
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_X)) != (PF_R | PF_X))
            continue;
        const struct cursor code = contents(image, segment);
        hash = hash_bytes(code.at, cursor_left(&code), hash);
    }
    uint8_t bytes[8];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)(hash >> (56 - 8 * i));
    module_id_of_bytes(bytes, sizeof bytes, stpcpy(id, "hash-"));
}
