#include "measure/plugins/mem/mappings.h"

#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/plugins/mem/collector.h"

enum { MOST_MAPPINGS = 1 << 20, FEW_PIECES = 4 };

/* What was released, should it have to be put back. It starts in `few`. */
struct pieces {
    size_t count, capacity;
    struct piece {
        struct block block;
        bool joins_before, joins_after; /* the rest of the mapping that it was cut from */
    } * list, few[FEW_PIECES];
};

/* In order of address, with all free room in a gap where the latest change was. */
static struct block *list;
static size_t count, gap;
static brief_lock lock;
static void *_Atomic next_mmap, *_Atomic next_munmap, *_Atomic next_mremap;

__attribute__((constructor)) static void find_all(void)
{
    wrapping_find(&next_mmap, "mmap");
    wrapping_find(&next_munmap, "munmap");
    wrapping_find(&next_mremap, "mremap");
}

static struct block *mapping(size_t at)
{
    return &list[at < gap ? at : at + MOST_MAPPINGS - count];
}

static void move_gap(size_t to)
{
    const size_t room = MOST_MAPPINGS - count;
    if (to < gap)
        memmove(list + to + room, list + to, (gap - to) * sizeof *list);
    else
        memmove(list + gap, list + gap + room, (to - gap) * sizeof *list);
    gap = to;
}

void mappings_forget(void)
{
    count = gap = 0;
    lock = NULL;
}

static size_t whole_pages(size_t size)
{
    const size_t page = (size_t)getpagesize();
    return (size + page - 1) / page * page;
}

static bool is_page(uintptr_t address)
{
    return address % (size_t)getpagesize() == 0;
}

static size_t first_after(uintptr_t address)
{
    size_t low = 0;
    for (size_t high = count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (mapping(middle)->address + mapping(middle)->bytes <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void insert(size_t at, struct block block)
{
    move_gap(at);
    list[gap++] = block;
    count++;
}

static void free_pieces(struct pieces *pieces)
{
    if (pieces->list != pieces->few)
        system_free(pieces->list, pieces->capacity * sizeof *pieces->list);
}

static void keep_piece(struct pieces *pieces, struct piece piece)
{
    struct piece *more = pieces->count == pieces->capacity
                             ? system_allocate(2 * pieces->capacity * sizeof piece)
                             : NULL;
    if (more) {
        memcpy(more, pieces->list, pieces->count * sizeof piece);
        free_pieces(pieces);
        pieces->list = more;
        pieces->capacity *= 2;
    }
    if (pieces->count < pieces->capacity)
        pieces->list[pieces->count++] = piece;
}

/* Returns whether any of it was known. `pieces` may be NULL. */
static bool release(uintptr_t start, size_t size, struct pieces *pieces)
{
    const uintptr_t end = start + whole_pages(size);
    bool was_known = false;
    const uint64_t mask = brief_lock_take_masked(&lock);
    for (size_t at = first_after(start); at < count && mapping(at)->address < end;
         was_known = true) {
        const struct block old = *mapping(at);
        const uintptr_t old_end = old.address + old.bytes;
        move_gap(at);
        count--;
        struct block gone = old;
        const struct block parts[] = { { old.address, old.site,
                                         start > old.address ? start - old.address : 0, 1 },
                                       { end, old.site, old_end > end ? old_end - end : 0, 1 } };
        for (size_t i = 0; i < 2; i++) {
            if (parts[i].bytes && count < MOST_MAPPINGS) {
                gone.bytes -= parts[i].bytes;
                gone.count--; /* -1 where a hole makes two of one */
                insert(at++, parts[i]);
            }
        }
        account_release(&gone);
        if (pieces)
            keep_piece(pieces,
                       (struct piece){ { old.address + parts[0].bytes, old.site, gone.bytes, 1 },
                                       parts[0].bytes,
                                       parts[1].bytes });
    }
    brief_lock_drop_masked(&lock, mask);
    return was_known;
}

/* Makes one of that mapping and the one before it, if they touch and have one owner. */
static bool join(size_t at)
{
    if (!at || at >= count || mapping(at - 1)->site != mapping(at)->site ||
        mapping(at - 1)->address + mapping(at - 1)->bytes != mapping(at)->address)
        return false;
    mapping(at - 1)->bytes += mapping(at)->bytes;
    move_gap(at);
    count--;
    return true;
}

static void restore(const struct pieces *pieces)
{
    const uint64_t mask = brief_lock_take_masked(&lock);
    for (size_t i = 0; i < pieces->count && count < MOST_MAPPINGS; i++) {
        struct block block = pieces->list[i].block;
        const size_t at = first_after(block.address);
        insert(at, block);
        block.count -= pieces->list[i].joins_after && join(at + 1);
        block.count -= pieces->list[i].joins_before && join(at);
        account_restore(&block);
    }
    brief_lock_drop_masked(&lock, mask);
}

/* The stack is walked without the lock, since libunwind maps memory while it holds its own. */
static void add(void *address, size_t size, enum mem_function function, const void *caller)
{
    struct block block = { (uintptr_t)address, NULL, whole_pages(size), 1 };
    if (!account_add(&block, mem_names[function], caller))
        return;
    const uint64_t mask = brief_lock_take_masked(&lock);
    if ((list || (list = system_allocate(MOST_MAPPINGS * sizeof *list))) && count < MOST_MAPPINGS)
        insert(first_after(block.address), block);
    else
        account_release(&block);
    brief_lock_drop_masked(&lock, mask);
}

/* An allocator that is starting must get its pages without a look-up, which may allocate. */
static long call(void *_Atomic *next, const char *name, long number, const long a[6])
{
    if (host)
        return ((long (*)(long, ...))wrapping_next(next, name))(a[0], a[1], a[2], a[3], a[4], a[5]);
    const long result = arch_syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    if ((unsigned long)result <= -4096UL)
        return result;
    errno = (int)-result;
    return -1;
}

static bool is_followed(const void *caller)
{
    return *account_is_on && !mem_is_allocator(caller);
}

/* Address space that is only reserved is no memory. */
static void *map(const long a[6], const void *caller)
{
    const bool is_memory = a[3] & MAP_ANONYMOUS && a[2] != PROT_NONE;
    void *address = (void *)call(&next_mmap, "mmap", SYS_mmap, a);
    if (address == MAP_FAILED || !is_followed(caller) || !(is_memory || a[3] & MAP_FIXED))
        return address;
    release((uintptr_t)address, (size_t)a[1], NULL);
    if (is_memory)
        add(address, (size_t)a[1], MEM_mmap, caller);
    return address;
}

EXPORTED void *mmap(void *address, size_t size, int protection, int flags, int fd, off_t offset)
{
    return map((long[]){ (long)address, (long)size, protection, flags, fd, offset }, CALLER);
}

EXPORTED void *mmap64(void *address, size_t size, int protection, int flags, int fd, off64_t offset)
{
    return map((long[]){ (long)address, (long)size, protection, flags, fd, offset }, CALLER);
}

EXPORTED int munmap(void *address, size_t size)
{
    if (is_followed(CALLER) && is_page((uintptr_t)address))
        release((uintptr_t)address, size, NULL);
    return (int)call(&next_munmap, "munmap", SYS_munmap, (long[6]){ (long)address, (long)size });
}

EXPORTED void *mremap(void *old, size_t old_size, size_t size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    const long a[6] = { (long)old, (long)old_size, (long)size, flags,
                        flags & MREMAP_FIXED ? va_arg(rest, long) : 0 };
    va_end(rest);
    if (!is_followed(CALLER))
        return (void *)call(&next_mremap, "mremap", SYS_mremap, a);
    /* Another thread may get at once what the call gives up. Growing in place often fails. */
    const bool gives_up = flags & MREMAP_MAYMOVE || size < old_size;
    struct pieces pieces = { .capacity = FEW_PIECES, .list = pieces.few };
    bool was_known =
        gives_up && is_page((uintptr_t)old) && release((uintptr_t)old, old_size, &pieces);
    void *address = (void *)call(&next_mremap, "mremap", SYS_mremap, a);
    if (address == MAP_FAILED && was_known)
        restore(&pieces);
    free_pieces(&pieces);
    if (address == MAP_FAILED)
        return address;
    was_known |= !gives_up && release((uintptr_t)old, old_size, NULL);
    release((uintptr_t)address, size, NULL);
    if (was_known)
        add(address, size, MEM_mremap, CALLER);
    return address;
}
