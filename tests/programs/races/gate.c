/*
 * Linked between the runtime and ThreadSanitizer, to let ticks through at once. The sanitizer
 * would hold one back, and run its handler later with stale registers and in spite of the runtime's
 * masks. Its own code must not be interrupted, though, so a signal is dropped unless it meets that
 * of the program, its OpenMP or the runtime.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>

typedef void handler_function(int number, siginfo_t *info, void *context);

int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static handler_function *_Atomic handler;
static struct {
    uintptr_t start, size;
} open_code[16];
static size_t open_count;

static int find_open_code(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size, (void)unused;
    const bool is_open = !*module->dlpi_name || strstr(module->dlpi_name, "/libtview-") ||
                         strstr(module->dlpi_name, "/libgomp");
    for (const ElfW(Phdr) *part = module->dlpi_phdr;
         is_open && part < module->dlpi_phdr + module->dlpi_phnum; part++) {
        if (part->p_type == PT_LOAD && part->p_flags & PF_X) {
            open_code[open_count].start = module->dlpi_addr + part->p_vaddr;
            open_code[open_count++].size = part->p_memsz;
        }
    }
    return 0;
}

static void let_through(int number, siginfo_t *info, void *context)
{
    const uintptr_t address = (uintptr_t)((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    for (size_t i = 0; i < open_count; i++)
        if (address - open_code[i].start < open_code[i].size)
            handler(number, info, context);
}

int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    if (sig != SIGURG)
        return ((__typeof__(&sigaction))dlsym(RTLD_NEXT, "sigaction"))(sig, act, oact);
    if (!act)
        return __sigaction(sig, NULL, oact);
    if (!open_count)
        dl_iterate_phdr(find_open_code, NULL);
    struct sigaction gated = *act;
    handler = act->sa_sigaction;
    gated.sa_sigaction = let_through;
    return __sigaction(sig, &gated, oact);
}
