/*
 * Runs generated x86-64 code that has no unwind data and keeps a number in rbp; a profiler must
 * count those samples without following bad pointers.
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static const unsigned char sum_down[] = {
    0x55,             /*       push %rbp       */
    0x31, 0xed,       /*       xor  %ebp, %ebp */
    0x48, 0x01, 0xfd, /* loop: add  %rdi, %rbp */
    0x48, 0xff, 0xcf, /*       dec  %rdi       */
    0x75, 0xf8,       /*       jnz  loop       */
    0x48, 0x89, 0xe8, /*       mov  %rbp, %rax */
    0x5d,             /*       pop  %rbp       */
    0xc3,             /*       ret             */
};

int main(void)
{
    uint64_t total = 0;
    for (int round = 0; round < 40; round++) {
        void *code =
            mmap(NULL, sizeof sum_down, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (code == MAP_FAILED)
            return 1;
        memcpy(code, sum_down, sizeof sum_down);
        if (mprotect(code, sizeof sum_down, PROT_READ | PROT_EXEC) != 0)
            return 1;
        total += ((uint64_t(*)(uint64_t))code)(30000000 + round);
        munmap(code, sizeof sum_down);
    }
    printf("total %" PRIu64 "\n", total);
    return 0;
}
