#include "measure/runtime/names.h"

#include <stdatomic.h>

#include "common/hash.h"
#include "common/log_format.h"
#include "measure/runtime/lasting.h"
#include "measure/runtime/process.h"

enum { BUCKETS = 16384, PAGE_NAMES = 1024 };

struct name {
    struct name *next;
    uint64_t hash;
    uint32_t number;
    char text[];
};

static struct name *_Atomic buckets[BUCKETS];
static const struct name **_Atomic pages[LOG_MAX_NAMES / PAGE_NAMES];
static _Atomic uint64_t latest = FIRST_SHARED_NAME;

static bool give_number(struct name *name)
{
    const uint64_t number = ++latest;
    if (number >= LOG_MAX_NAMES)
        return false;
    const struct name **page = pages[number / PAGE_NAMES];
    if (!page)
        atomic_compare_exchange_strong(&pages[number / PAGE_NAMES], &page,
                                       lasting_allocate(PAGE_NAMES * sizeof *page));
    if ((page = pages[number / PAGE_NAMES]))
        page[number % PAGE_NAMES] = name;
    name->number = (uint32_t)number;
    return page;
}

/* Two threads may add one text at once, and it then has two numbers. */
uint32_t names_add(const char *text)
{
    const size_t length = strnlen(text, LONGEST_NAME);
    const uint64_t hash = hash_bytes(text, length, 0);
    struct name *_Atomic *bucket = &buckets[hash % BUCKETS];
    for (const struct name *name = *bucket; name; name = name->next)
        if (name->hash == hash)
            return name->number;
    struct name *name =
        latest + 1 < LOG_MAX_NAMES ? lasting_allocate(sizeof *name + length + 1) : NULL;
    if (name)
        memcpy(name->text, text, length);
    if (!name || !give_number(name)) {
        process_note_once(
            NOTE_MANY_NAMES,
            "there were over a million names of files, regions or kernels; the rest are <others>");
        return FIRST_SHARED_NAME;
    }
    name->hash = hash;
    name->next = *bucket;
    while (!atomic_compare_exchange_weak(bucket, &name->next, name))
        continue;
    return name->number;
}

const char *names_text(uint64_t number)
{
    const struct name **page = number < LOG_MAX_NAMES ? pages[number / PAGE_NAMES] : NULL;
    return number == FIRST_SHARED_NAME         ? "<others>"
           : page && page[number % PAGE_NAMES] ? page[number % PAGE_NAMES]->text
                                               : NULL;
}
