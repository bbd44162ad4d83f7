// Leaks through each form of new, and through containers. A library's constructor leaks too.
#include <iostream>
#include <map>
#include <new>
#include <string>
#include <vector>

struct alignas(64) Wide {
    char bytes[192];
};

static void *volatile kept;

#ifdef LIBRARY
static void *early = new char[333]; /* early */
extern "C" int run()
{
    delete new std::string(100, 'x');
    return early != nullptr;
}
#else
extern "C" int run();

int main()
{
    kept = new long;                         /* new */
    kept = new short[50];                    /* array */
    kept = new (std::nothrow) int;           /* nothrow */
    kept = new Wide;                         /* aligned */
    auto *numbers = new std::vector<double>; /* vector */
    numbers->resize(1000);                   /* resize */
    kept = numbers;
    std::map<int, std::string> freed;
    for (int i = 0; i < 1000; i++)
        freed[i] = std::string(100, 'x');
    delete[] static_cast<Wide *>(kept = new Wide[3]);
#ifdef UNDER_VALGRIND
    return !run();
#endif
    try {
        kept = new char[static_cast<size_t>(run()) << 60];
    } catch (const std::bad_alloc &) {
        kept = new char[9]; /* after */
        std::cout << "caught\n";
    }
}
#endif
