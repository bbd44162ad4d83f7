/*
 * Like struct_nests.c: loops whose statement has no line in DWARF, and loops that the source does
 * not show and that must stay where they are.
 */
void use(long value);
long fetch(void);
void say(const char *text, char letter);

#define DRAIN(limit)                                                                               \
    while (fetch() > (limit))                                                                      \
    use(limit)

void tests_last(long x)
{
    do { /* in tests_last */
        use(x);
        if (fetch() == 7)
            break;
        do /* in tests_last * */
            x = fetch();
        while (x & 1);
        use(0);
    } while (x > 3);
}

void endless(long x)
{
    while (1) {                         /* in endless */
        say("} for (;;) { \" do", '}'); // while (1) {
        if (fetch() > x)
            break;
    }
    for (;;) { /* in endless */
        use(x);
        for (long i = 0;; i++) { /* in endless * */
            use(i);
            if (fetch())
                break;
        }
        if (fetch() < x)
            return;
    }
}

#ifdef __clang__
void never_ends(long x)
{
#else
void never_ends(unsigned long x)
{
#endif
    for (;;) /* in never_ends */
        if (x & fetch())
            x += 3;
        else
            x ^= 5;
}

void long_head(long n)
{
    for (long i = 0; /* in long_head */
         i < n;      //
         i++)
        use(i);
    while (/* in long_head */
           fetch() > n)
        use(n);
}

void macro_inside(long x)
{
    while (1) { /* in macro_inside */
        use(x);
        DRAIN(x); /* in macro_inside * */
        use(1);
        if (fetch())
            break;
    }
}

void macro_on_the_way_out(long x)
{
    for (;;) { /* in macro_on_the_way_out */
        use(x);
        if (fetch()) {
            DRAIN(x); /* in macro_on_the_way_out * */
            return;
        }
    }
}

void macro_in_no_loop(long x)
{
    do {
        DRAIN(x); /* in macro_in_no_loop */
    } while (0);
}

void jumps_back(long x)
{
again:
    use(x);
    if (fetch())
        use(2);
    while (1) { /* in jumps_back * */
        const long next = fetch();
        if (next > x)
            break;
        use(next);
    }
    if (fetch()) /* in jumps_back */
        goto again;
}
