/* Included in front of the runtime's sources when they are built with ThreadSanitizer. */
#include <sys/syscall.h>

/*
 * It does not see their system calls, and would take two uses of an address for a race. So no
 * address is given back.
 */
#undef SYS_munmap
#define SYS_munmap SYS_getpid

/* Or mem would stand aside. */
#define __tsan_init no_sanitizer
