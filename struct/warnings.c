#include "struct/warnings.h"

#include <stdlib.h>

#include "common/memory.h"
#include "common/text.h"
#include "struct/flow/code.h"

/* Frees `text`. */
static void warn(struct outline *outline, struct names *names, char *text)
{
    outline->warnings =
        memory_resize(outline->warnings, outline->warning_count + 1, sizeof *outline->warnings);
    outline->warnings[outline->warning_count++] = names_keep(names, text);
    free(text);
}

static char *machine_name(unsigned machine)
{
    enum { LOONGARCH = 258 };
    switch (machine) {
    case EM_AARCH64:
        return memory_string("AArch64");
    case EM_PPC64:
        return memory_string("POWER");
    case EM_RISCV:
        return memory_string("RISC-V");
    case LOONGARCH:
        return memory_string("LoongArch");
    default:
        return memory_printf("ELF machine %u", machine);
    }
}

void warnings_add(struct outline *outline, struct names *names, const struct binary *binary,
                  const struct debug_info *debug, const char *stale_debug_file)
{
    if (architecture_of(binary)->machine == EM_NONE) {
        char *machine = machine_name(binary->header.e_machine);
        warn(outline, names,
             memory_printf("loops are missing: the code is for %s, and only x86-64 is decoded",
                           machine));
        free(machine);
    }
    if (stale_debug_file)
        warn(outline, names,
             memory_printf("lines and inlined calls are missing: %s belongs to another build",
                           stale_debug_file));
    const struct debug_losses losses = debug ? debug_losses(debug) : (struct debug_losses){ 0 };
    if (losses.has_oversized_section)
        warn(outline, names,
             memory_printf("lines, names or inlined calls are missing: the debug information would "
                           "decompress to over %d times the size of its file",
                           MOST_EXPANSION));
    else if (losses.has_damaged_section)
        warn(outline, names,
             memory_string("lines, names or inlined calls are missing: a section of the debug "
                           "information cannot be decompressed"));
    else if (losses.damaged)
        warn(outline, names,
             memory_printf("some lines or inlined calls are missing: the debug information of "
                           "%zu compilation unit%s cannot be read",
                           losses.damaged, text_plural(losses.damaged)));
    if (losses.split)
        warn(
            outline, names,
            memory_printf("inlined calls are missing in %zu compilation unit%s: %s%s is missing or "
                          "from another build; put the .dwo files or the .dwp beside the binary",
                          losses.split, text_plural(losses.split),
                          losses.split > 1 ? "for one, " : "", losses.split_path));
    if (losses.shared_path)
        warn(outline, names,
             memory_printf(
                 "some names, lines and paths are missing: the dwz file %s is missing or from "
                 "another build",
                 losses.shared_path));
}
