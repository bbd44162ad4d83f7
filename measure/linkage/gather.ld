/* For the partial link of the runtime: puts all its code between two symbols. */
SECTIONS
{
    .text : {
        tview_code_start = .;
        *(.text .text.*)
        tview_code_end = .;
    }
}
