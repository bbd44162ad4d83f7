/* As struct_nests.c, for control flow that could hide a loop or fake one. */
#include <setjmp.h>

void use(long value);
long fetch(void);
_Noreturn void give_up(const char *why);

/* The inner loop is reached only through a table of labels. */
void interpret(const unsigned char *code, long n)
{
    static const void *const labels[] = { &&add, &&drain, &&skip };
    for (long i = 0; i < n; i++) { /* in interpret */
        goto *labels[code[i]];
    add:
        use(fetch() + i);
        continue;
    drain:
        while (fetch()) /* in interpret * */
            use(i);
    skip:
        use(0);
    }
}

/* What follows each call of another library's function is unrelated code, which jumps back. */
long checks(long a, long b, long c)
{
    if (__builtin_expect(a < 0, 0))
        a = fetch();
    if (__builtin_expect(b < 0, 0))
        give_up("b");
    if (__builtin_expect(c < 0, 0))
        c = fetch();
    if (__builtin_expect(a == c, 0))
        give_up("a");
    if (__builtin_expect(a > b, 0))
        use(a);
    return a + b + c;
}

long odd(long n);

/* Tail calls between two functions are no loop in either. */
__attribute__((noinline)) long even(long n)
{
    return n ? odd(n - 1) : 1;
}

__attribute__((noinline)) long odd(long n)
{
    return n ? even(n - 1) : 0;
}

void escapes(jmp_buf out, long n)
{
    for (long i = 0; i < n; i++) { /* in escapes */
        if (fetch())
            longjmp(out, 1);
        if (fetch())
            give_up("i");
        use(i);
    }
}

/* The machine leaves the outer loop for good before it comes to the inner one. */
void finds(const long *values, long n)
{
    for (long i = 0; i < n; i++) { /* in finds */
        if (values[i] == 7) {
            while (fetch()) /* in finds * */
                use(i);
            break;
        }
    }
}

/* Duff's device enters its loop at four places. */
void copies(volatile long *to, const long *from, long count)
{
    long rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0:
        do { /* in copies */
            *to = *from++;
            /* fall through */
        case 3:
            *to = *from++;
            /* fall through */
        case 2:
            *to = *from++;
            /* fall through */
        case 1:
            *to = *from++;
        } while (--rounds > 0);
    }
}

/* The first inner loop and the outer one get one header. */
long *partition(long *first, long *last, long pivot)
{
    for (;;) {                 /* in partition */
        while (*first < pivot) /* in partition * */
            ++first;
        --last;
        while (pivot < *last) /* in partition * */
            --last;
        if (first >= last)
            return first;
        const long kept = *first;
        *first++ = *last;
        *last = kept;
    }
}

int words(const char *s)
{
    int n = 0;
    while (*s) {          /* in words */
        while (*s == ' ') /* in words * */
            s++;
        if (!*s)
            break;
        n++;
        while (*s && *s != ' ') /* in words * */
            s++;
    }
    return n;
}

/* A callee that returns does so although one caller knows better. */
__attribute__((noinline)) void report(long is_fatal)
{
    use(is_fatal);
    use(0);
}

void dies(void)
{
    report(1);
    __builtin_unreachable();
}

void reports(void)
{
    while (fetch()) /* in reports */
        report(0);
}

static inline __attribute__((always_inline)) int is_plain(char c)
{
    return c >= ' ' && c <= '~' && c != '<' && c != '>' && c != '&' && c != '"';
}

/* All the loop's branches, and most of its instructions, are the callee's. */
const char *skips(const char *text)
{
    for (;; text += 2) {        /* in skips */
        while (is_plain(*text)) /* in skips * */
            text++;
        use(*text);
        if (!*text)
            return text;
    }
}
