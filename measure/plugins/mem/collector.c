/* The life of mem in a process, and which allocations it counts. */
#include "measure/plugins/mem/collector.h"

#include <link.h>
#include <stdlib.h>
#include <unistd.h>

#include "measure/plugins/mem/blocks.h"
#include "measure/plugins/mem/leftovers.h"
#include "measure/plugins/mem/mappings.h"

enum { DEFAULT_PERIOD = 64 * 1024, SLOT_SIZE = 16, SPARE_SLOTS = 16 };

uint64_t mem_names[MEM_FUNCTION_COUNT];
__thread bool mem_is_in_new;

static uint64_t period; /* in bytes; 0 counts all */
static __thread uint64_t random_state;
static struct extent {
    uintptr_t start, end;
} allocator, loader;
/* The loader gives each thread a vector with a slot for each module that has local storage. */
static size_t slot_count, own_slots;

static bool holds(struct extent extent, const void *address)
{
    return (uintptr_t)address - extent.start < extent.end - extent.start;
}

bool mem_is_allocator(const void *caller)
{
    return holds(allocator, caller);
}

static bool is_systems(const void *address)
{
    Dl_info info;
    return !dladdr(address, &info) || strstr(info.dli_fname, "/libc.so") ||
           strstr(info.dli_fname, "/ld-") || strstr(info.dli_fname, "/libpthread") ||
           strstr(info.dli_fname, "/libdl");
}

/* The C library may hold a lock that starting needs. */
void mem_prepare(const void *caller)
{
    static bool has_tried;
    if (host || has_tried || !environ || mem_is_sanitized() || !tview_start_collectors ||
        is_systems(caller))
        return;
    has_tried = true;
    tview_start_collectors();
}

static uint64_t next_random(void)
{
    if (!random_state)
        random_state = (host->now() ^ (uintptr_t)&random_state) * 0x9e3779b97f4a7c15 | 1;
    random_state ^= random_state << 13;
    random_state ^= random_state >> 7;
    return random_state ^= random_state << 17;
}

/* One in `count` blocks of a size is taken, each by chance, and stands for that many. */
static uint64_t draw(size_t size)
{
    if (size >= period)
        return 1;
    const uint64_t count = UINT64_C(1)
                           << (__builtin_clzll(size | 16) - __builtin_clzll(period | 16));
    return (next_random() >> 20 & (count - 1)) == 0 ? count : 0;
}

void *mem_allocated(void *address, size_t size, enum mem_function function, const void *caller)
{
    const bool is_nested = mem_is_in_new;
    mem_is_in_new = false;
    if (function == MEM_calloc && holds(loader, caller) &&
        size == (slot_count + SPARE_SLOTS) * SLOT_SIZE)
        size -= own_slots * SLOT_SIZE;
    const uint64_t count =
        address && *account_is_on && !is_nested && !mem_is_allocator(caller) ? draw(size) : 0;
    struct block block = { (uintptr_t)address, NULL, size * count, count };
    if (count && account_add(&block, mem_names[function], caller))
        blocks_add(&block);
    return address;
}

bool mem_release(const void *address, struct block *block)
{
    const bool is_known = address && *account_is_on && blocks_take(address, block);
    if (is_known)
        account_release(block);
    return is_known;
}

__attribute__((noinline)) void mem_forget(const void *address)
{
    mem_release(address, &(struct block){ 0 });
}

void mem_restore(const struct block *block)
{
    account_restore(block);
    blocks_add(block);
}

static int survey(struct dl_phdr_info *module, size_t size, void *other_malloc)
{
    (void)size;
    slot_count += module->dlpi_tls_modid != 0;
    own_slots += module->dlpi_tls_modid && (strstr(module->dlpi_name, "/libtview-") ||
                                            strstr(module->dlpi_name, "/libunwind"));
    for (const ElfW(Phdr) *part = module->dlpi_phdr; part < module->dlpi_phdr + module->dlpi_phnum;
         part++) {
        const uintptr_t start = module->dlpi_addr + part->p_vaddr;
        const struct extent extent = { start, start + part->p_memsz };
        if (part->p_type == PT_LOAD && other_malloc && holds(extent, other_malloc))
            allocator = extent;
        if (part->p_type == PT_LOAD && holds(extent, (const void *)_r_debug.r_brk))
            loader = extent;
    }
    return 0;
}

/* A program that is not position independent may have a stub for it, which is no definition. */
static bool is_preempted(void)
{
    Dl_info first, own;
    const ElfW(Sym) *symbol = NULL;
    return dladdr1(dlsym(RTLD_DEFAULT, "malloc"), &first, (void **)&symbol, RTLD_DL_SYMENT) &&
           symbol && symbol->st_shndx != SHN_UNDEF && dladdr(&period, &own) &&
           first.dli_fbase != own.dli_fbase;
}

static const char *start(const struct tview_host *given, const struct tview_event *event)
{
#define X(name) #name,
    static const char *const names[] = { MEM_FUNCTIONS(X) "operator new", "operator new[]" };
#undef X
    if (mem_is_sanitized())
        return "the program has a sanitizer, which must see who allocates";
    void *next = dlsym(RTLD_NEXT, "malloc");
    host = given;
    period = !*event->argument ? 0 : event->rate ? event->rate : DEFAULT_PERIOD;
    for (size_t i = 0; i < MEM_FUNCTION_COUNT; i++)
        mem_names[i] = host->name(names[i]);
    dl_iterate_phdr(survey, is_systems(next) ? NULL : next);
    if (is_preempted())
        host->note("the program has a malloc of its own, whose calls mem does not see");
    return account_start(period);
}

static void forked(void)
{
    random_state = 0;
    blocks_forget();
    mappings_forget();
    account_forget();
}

static void finish(void)
{
    if (!account_has_blocks())
        return;
    account_mark();
    *account_is_on = false; /* or what the child frees could be freed here again */
    if (!leftovers_release())
        host->note("the leaks include what the C library keeps for itself, such as the buffers of "
                   "streams");
}

const struct tview_collector tview_collector = {
    .version = TVIEW_COLLECTOR_VERSION,
    .name = "mem",
    .start = start,
    .forked = forked,
    .finish = finish,
};
