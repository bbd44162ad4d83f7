// A module for a program without C++. Its constructor waits for a thread, under the loader's lock.
#include <cstdlib>
#include <mutex>
#include <thread>

static int own_calls;

#ifdef OWN_NEW
void *operator new(std::size_t size)
{
    own_calls++;
    return std::malloc(size);
}

void operator delete(void *address) noexcept
{
    std::free(address);
}

void operator delete(void *address, std::size_t) noexcept
{
    std::free(address);
}
#endif

static std::mutex mutex;
static char *volatile kept;

static const bool has_started = [] {
    std::thread([] {
        const std::lock_guard<std::mutex> guard(mutex);
        kept = new char[4321];
    }).join();
    return true;
}();

extern "C" int run()
{
    return has_started ? 10 + own_calls : 1;
}
