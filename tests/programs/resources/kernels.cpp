// Kokkos kernels that compute for known times, in a named region.
#include <Kokkos_Core.hpp>

#include "../work.h"

int main(int count, char **arguments)
{
    Kokkos::initialize(count, arguments);
    {
        Kokkos::View<double *> field("field", 1000);
        Kokkos::Profiling::pushRegion("solver");
        for (int step = 0; step < 4; step++)
            Kokkos::parallel_for("relax", 5, [=](int i) { spin(0.01), field(i) = 1; });
        double sum = 0;
        Kokkos::parallel_reduce(
            "norm", 10, [=](int i, double &part) { spin(0.01), part += field(i); }, sum);
        Kokkos::Profiling::popRegion();
    }
    Kokkos::finalize();
}
