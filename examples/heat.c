/*
 * Heat spreads through a plate, on two threads. The program has two faults to find:
 * one loop walks the grid against its layout in memory, and one thread gets most of the rows.
 */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { SIZE = 1024, ROUNDS = 6, STEPS_PER_ROUND = 40, BINS = 64 };

typedef double grid[SIZE][SIZE];

struct strip {
    grid *from, *to;
    int first_row, end_row;
};

static inline double neighbours(grid cells, int row, int column)
{
    return cells[row - 1][column] + cells[row + 1][column] + cells[row][column - 1] +
           cells[row][column + 1];
}

__attribute__((noinline)) static void ignite(grid cells)
{
    for (int row = 0; row < SIZE; row++)
        for (int column = 0; column < SIZE; column++)
            cells[row][column] = 50 + 50 * sin(row * 0.02) * cos(column * 0.03);
}

__attribute__((noinline)) static void diffuse(const struct strip *strip)
{
    for (int row = strip->first_row; row < strip->end_row; row++)
        for (int column = 1; column < SIZE - 1; column++)
            (*strip->to)[row][column] = neighbours(*strip->from, row, column) / 4;
}

__attribute__((noinline)) static void radiate(const struct strip *strip)
{
    for (int column = 1; column < SIZE - 1; column++)
        for (int row = strip->first_row; row < strip->end_row; row++)
            (*strip->to)[row][column] *= 0.9999;
}

static pthread_barrier_t step_done;

static void *simulate(void *argument)
{
    struct strip strip = *(struct strip *)argument;
    for (int step = 0; step < STEPS_PER_ROUND; step++) {
        diffuse(&strip);
        radiate(&strip);
        pthread_barrier_wait(&step_done);
        strip = (struct strip){ strip.to, strip.from, strip.first_row, strip.end_row };
    }
    return NULL;
}

__attribute__((noinline)) static double entropy(grid cells)
{
    double sum = 0;
    for (int bin = 1; bin <= BINS; bin += 8)
        for (int row = 0; row < SIZE; row++)
            for (int column = 0; column < SIZE; column++)
                sum += log(bin + cells[row][column]);
    return sum / SIZE / SIZE;
}

static grid plate, scratch;
static pthread_barrier_t round_starts;

static void *help(void *strip)
{
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&round_starts);
        simulate(strip);
    }
    return NULL;
}

int main(void)
{
    struct strip own = { &plate, &scratch, 1, SIZE * 3 / 4 };
    struct strip other = { &plate, &scratch, SIZE * 3 / 4, SIZE - 1 };
    pthread_t helper;
    pthread_barrier_init(&step_done, NULL, 2);
    pthread_barrier_init(&round_starts, NULL, 2);
    ignite(plate);
    if (pthread_create(&helper, NULL, help, &other) != 0)
        return EXIT_FAILURE;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_barrier_wait(&round_starts);
        simulate(&own);
        printf("round %d: entropy %.4f\n", round + 1, entropy(plate));
    }
    pthread_join(helper, NULL);
    return EXIT_SUCCESS;
}
