/* Functions with the symbols that other languages' compilers give theirs. */
#define NAMED(name, symbol)                                                                        \
    int name(int x) __asm__(symbol);                                                               \
    int name(int x)                                                                                \
    {                                                                                              \
        return x * __LINE__;                                                                       \
    }

NAMED(rust_legacy, "_ZN4core3ptr13drop_in_place17h0123456789abcdefE")
NAMED(rust_trait, "_ZN42_$LT$$RF$T$u20$as$u20$core..fmt..Debug$GT$3fmt17h0123456789abcdefE.llvm.42")
NAMED(rust_v0, "_RNvNtCs1234_7mycrate3foo3bar")
NAMED(external, "calc_mp_energy_")
NAMED(flang, "_QMsolverPsmooth")
NAMED(gfortran, "__solver_MOD_sweep.constprop.0")
NAMED(only_c, "__set_MOD_modeA")
