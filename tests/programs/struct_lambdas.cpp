/* Lambdas that are all inlined. Each passes its own number to `use`. */
void use(long value);

#define INLINE __attribute__((always_inline))
#define BOTH(n) call([n]() INLINE { use(n + 1); }), call([n]() INLINE { use(n + 2); })

template <typename Action> static inline INLINE void call(Action action)
{
    action();
}

void lambdas(long n)
{
    BOTH(n);
    call([n]() INLINE { use(n + 3); }), call([n]() INLINE { use(n + 4); });
    call([n]() INLINE {
        use(n + 5);
        call([n]() INLINE { use(n + 6); });
    });
    [](auto any) INLINE { use(any + 7); }(n);
    use(0);
}
