"""Seeds for formula.c."""

WORDS = [b"${", b".i", b".e", b"<=", b"!=", b"==", b"min(", b"stdev(", b"combin(", b"fact(",
         b"log(", b"if(", b"mod(", b"pow(", b"round(", b"cpu time", b"1e308", b"PAPI_TOT_CYC"]


def seeds() -> list[bytes]:
    return [b"share=100 * $1.e / @1.i", b"${cpu time} / $PAPI_TOT_CYC", b"-2^-$4^0.5 + $5 - $6",
            b"x = if($3 >= 0, max(1, $2, e), log(8, 2)) != sum(combin(9, 4), fact(5))"]
