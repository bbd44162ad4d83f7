// Spends its time in a function with a long name, as libraries of templates make them.
#include "work.h"

namespace algebra
{

template <typename Value> struct aligned_allocator {
};
template <typename Value, int Rank, typename Allocator = aligned_allocator<Value>> struct tensor {
};
template <typename Left, typename Right> struct product {
};

template <typename Expression> struct evaluator {
    NOINLINE static void assign(const Expression &, double seconds)
    {
        spin(seconds); /* work */
    }
};

} // namespace algebra

static volatile double seconds = 0.05;

int main()
{
    using matrix = algebra::tensor<double, 2>;
    using chain = algebra::product<matrix, algebra::product<matrix, algebra::tensor<float, 1>>>;
    algebra::evaluator<chain>::assign(chain(), seconds);
    return 0;
}
