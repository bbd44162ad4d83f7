#include "measure/plugins/mem/exports.h"

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "measure/plugins/wrapping.h"

/* The loader passes over a symbol without a value. Older linkers put the table beside the code. */
void exports_withdraw(const void *function)
{
    const uintptr_t page = (uintptr_t)getpagesize();
    ElfW(Sym) *symbol = NULL;
    Dl_info info;
    if (!dladdr1(function, &info, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return;
    const ElfW(Ehdr) *header = info.dli_fbase;
    const ElfW(Phdr) *first = (const ElfW(Phdr) *)((const char *)header + header->e_phoff);
    while (first->p_type != PT_LOAD)
        first++;
    const int usual = PROT_READ | (first->p_flags & PF_X ? PROT_EXEC : 0);
    const uintptr_t start = (uintptr_t)&symbol->st_value / page * page;
    if (SYSTEM(mprotect, start, page, usual | PROT_WRITE) != 0)
        return;
    symbol->st_value = 0;
    SYSTEM(mprotect, start, page, usual);
}
