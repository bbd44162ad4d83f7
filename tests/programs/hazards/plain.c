/* Computes for as long as its argument says. The hazard lies in how it is built or started. */
#include "hazard.h"

int main(int argc, char **argv)
{
    compute(argc > 1 ? strtod(argv[1], NULL) : 0.2);
    puts("done");
    return 0;
}
