/*
 * For the partial link of the runtime: puts all its code between two symbols. First come files that
 * pass on no call of the program's, so that whatever they call is the runtime's own work too.
 */
SECTIONS
{
    .text : {
        tview_code_start = .;
        *runtime/log_file.o(.text .text.*)
        *runtime/modules.o(.text .text.*)
        *runtime/names.o(.text .text.*)
        *runtime/regions.o(.text .text.*)
        *collectors/walltime.o(.text .text.*)
        *support/map.o(.text .text.*)
        *mpi/communicators.o(.text .text.*)
        *mpi/record.o(.text .text.*)
        *mpi/sizes.o(.text .text.*)
        *mpi/traffic.o(.text .text.*)
        *cuda/activity.o(.text .text.*)
        *cuda/calls.o(.text .text.*)
        tview_accounting_end = .;
        *(.text .text.*)
        tview_code_end = .;
    }
}
