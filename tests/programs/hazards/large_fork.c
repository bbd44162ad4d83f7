/*
 * Has so many mappings that a fork lasts several sampling periods, and forks, calls system and
 * calls popen; no tick may restart the fork for ever.
 */
#include "hazard.h"

enum { MAPPINGS = 4000 };

int main(void)
{
    const size_t page = getpagesize();
    char *pages = guarded_stack(MAPPINGS * page);
    for (size_t i = 0; i < MAPPINGS; i++) {
        pages[i * page] = 1;
        REQUIRE(i % 2 || mprotect(pages + i * page, page, PROT_READ) == 0);
    }
    for (int round = 0; round < 2; round++) {
        const pid_t child = fork();
        if (child == 0)
            _exit(7);
        REQUIRE(exit_status(child) == 7 && system("exit 7") == 7 << 8);
        FILE *helper = popen("echo ready", "r");
        REQUIRE(helper && fgetc(helper) == 'r' && pclose(helper) == 0);
        compute(0.2);
    }
    puts("done");
    return 0;
}
