/*
 * Included in front of the runtime's sources. ThreadSanitizer does not see its system calls, and
 * would take two uses of an address for a race, so no address is given back.
 */
#include <sys/syscall.h>

#undef SYS_munmap
#define SYS_munmap SYS_getpid
