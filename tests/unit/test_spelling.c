/* Names as the demangler and as GCC's debug information spell them. */
#include "common/memory.h"
#include "common/spelling.h"
#include "tests/unit/support.h"

static void two_spellings_of_one_function_agree(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {
        { "f<long unsigned int, 3>", "f<unsigned long, 3ul>(long)" },
        { "f<short int, unsigned int>", "f<short, unsigned int>()" },
        { "f<const A<int>*>", "f<A<int> const*>(int) const" },
        { "f<{anonymous}::A>", "f<(anonymous namespace)::A>(int)" },
        { "f<void(long int)>", "f<void (long)>(int)" },
        { "f<const a::B<const char*>* const>", "f<a::B<char const*> const* const>()" },
        { "f<__int128 unsigned, Tile{8, 4}>", "f<unsigned __int128, Tile{8, 4}>()" },
        { "go<main()::<lambda(long int)> >", "go<main::{lambda(long)#1}>()" },
        { "A::name", "A::name[abi:cxx11]() const" },
        { "A::operator()", "A::operator()(long)" },
        { "A::operator< <int>", "A::operator< <int>(int)" },
        { "g::{lambda@15:13}::operator()", "g(int) const::{lambda(long)#1}::operator()(long)" },
    };
    for (size_t i = 0; i < LENGTH(pairs); i++)
        if (spelling_hash(pairs[i][0]) != spelling_hash(pairs[i][1]))
            fail_msg("%s is not %s", pairs[i][0], pairs[i][1]);
}

static void other_functions_differ(void **state)
{
    (void)state;
    static const char *const names[] = { "A<8>::f<4>",
                                         "A<4>::f<8>",
                                         "f<double [3]>",
                                         "f<double [4]>",
                                         "f<int>",
                                         "f<int, int>",
                                         "f<long>",
                                         "f<long long>",
                                         "f<void(A)>",
                                         "f<void(B)>",
                                         "f<const A, B>",
                                         "f<A, const B>",
                                         "f<A<B>, C>",
                                         "f<A<B, C> >",
                                         "f<A*>",
                                         "f<A&>",
                                         "f<-1>",
                                         "f<1>",
                                         "f<long, int>",
                                         "A::operator<",
                                         "A::operator<<",
                                         "A::operator>",
                                         "A::operator()",
                                         "A::operator[]",
                                         "A::operator+",
                                         "f<unsigned int>",
                                         "f<Tile{8, 4}>",
                                         "f<Tile{8, 16}>",
                                         "f<Tile{4, 8}>",
                                         "f<T{U{1}}>",
                                         "f<T{U{2}}>",
                                         "f<int [4][3]>",
                                         "f<int [3][4]>",
                                         "f<int(double)>",
                                         "f<double(int)>",
                                         "f<const char*>",
                                         "f<char* const>",
                                         "f<a::b>",
                                         "f<b::a>",
                                         "f<(double)[3ff8]>",
                                         "f<(double)[3ff0]>",
                                         "f<void(A, B)>",
                                         "f<void(A), B>",
                                         "f<A<int>::B>",
                                         "f<A::B<int> >" };
    for (size_t i = 0; i < LENGTH(names); i++)
        for (size_t k = 0; k < i; k++)
            if (spelling_hash(names[i]) == spelling_hash(names[k]))
                fail_msg("%s is taken for %s", names[i], names[k]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_spellings_of_one_function_agree),
        cmocka_unit_test(other_functions_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
