/*
 * Writes the measurement of an imaginary MPI job, with its structure file and sources.
 * Usage: generate FOLDER THREADS CONTEXTS RECORDS [SEED]. It prints what it wrote, as JSON.
 *
 * Each rank has four threads and goes through three phases in turn, for times that differ between
 * ranks. A phase is a random tree of calls, some of them recursive. Every millisecond, give or take
 * 50 microseconds, a thread draws a frame of its phase by Zipf's law; ranks disagree on the order
 * of neighbours in that ranking. The eight metrics take turns, as multiplexed counters do.
 */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utime.h>

#include "common/buffer.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/log_format.h"
#include "common/memory.h"

#define ZIPF_EXPONENT 1.13
#define START UINT64_C(1798000000000000000)

enum {
    RANK_THREADS = 4,
    PHASES = 3,
    METRICS = 8,
    ITERATIONS = 4,
    SPINE = 12, /* frames above the phases */
    SITES = 16, /* calls and sampled lines of a function; the later half is in a loop */
    FILE_FUNCTIONS = 20,
    FUNCTION_LINES = SITES + 4,
    JITTER_US = 50,
    EXTENT_SIZE = 128 * 1024,
};

struct frame {
    uint32_t parent, function;
    uint16_t used_sites;
    uint8_t site;             /* of the call in its parent */
    uint8_t line;             /* where it is sampled */
    uint32_t node[2], thread; /* in the current thread's log: as its parent's call, and as a leaf */
};

static struct {
    const char *folder;
    uint64_t seed, threads, records;
    uint32_t functions, phase_frames;
    struct frame *frames;
    double *odds; /* cumulative, by place in a phase's ranking */
    uint32_t *ranking;
    uint64_t totals[METRICS], sampled, *function_samples;
} job;

static uint64_t random_below(uint64_t limit)
{
    job.seed += UINT64_C(0x9e3779b97f4a7c15);
    const uint64_t mixed = (job.seed ^ job.seed >> 31) * UINT64_C(0xbf58476d1ce4e5b9);
    return (uint64_t)((__uint128_t)((mixed ^ mixed >> 29) * UINT64_C(0x94d049bb133111eb)) * limit >>
                      64);
}

/* Uses up the bytes and the path. */
static void write_file(char *path, struct buffer *bytes)
{
    struct error err;
    char *folder = memory_printf("%.*s", (int)(path_base(path) - path), path);
    if (!file_make_folders(folder, &err) ||
        !file_create(path, bytes->bytes, bytes->size, false, &err)) {
        fprintf(stderr, "generate: %s\n", err.text);
        exit(EXIT_FAILURE);
    }
    utime(path, &(struct utimbuf){ 0 }); /* sources are older than their run */
    buffer_free(bytes);
    free(folder);
    free(path);
}

static uint64_t address_of(uint32_t function, unsigned site)
{
    return 0x1000 + ((uint64_t)function * SITES + site) * 16;
}

static unsigned line_of(uint32_t function, unsigned site)
{
    return function % FILE_FUNCTIONS * FUNCTION_LINES + 2 + site + (site >= SITES / 2);
}

static uint32_t callee_of(uint32_t function, unsigned site)
{
    const uint64_t mixed = hash_bytes((uint32_t[]){ function, site }, 8, 0);
    return mixed % 50 ? 1 + (uint32_t)(mixed / 50 % (job.functions - 1)) : function;
}

static void put_function(struct buffer *xml, struct buffer *source, uint32_t function)
{
    const unsigned file = function / FILE_FUNCTIONS + 1, first = line_of(function, 0) - 1;
    buffer_printf(
        xml,
        "<function name=\"model::step%u(double*, int)\" file=\"%u\" line=\"%u\" address=\"%" PRIx64
        "\">\n",
        function, file, first, address_of(function, 0));
    buffer_printf(source, "void step%u(double *x, int n) {\n", function);
    for (unsigned site = 0; site < SITES; site++) {
        if (site == SITES / 2) {
            buffer_printf(xml, "<loop file=\"%u\" line=\"%u\" address=\"%" PRIx64 "\">\n", file,
                          line_of(function, site) - 1, address_of(function, site));
            buffer_printf(source, "for (int i = 0; i < n; i++) {\n");
        }
        buffer_printf(xml, "<code file=\"%u\" spans=\"%" PRIx64 "+10:%u\"/>\n", file,
                      address_of(function, site), line_of(function, site));
        buffer_printf(source, "    x[%u] *= 2, step%u(x, n - 1);\n", site,
                      callee_of(function, site));
    }
    buffer_printf(xml, "</loop></function>\n");
    buffer_printf(source, "}\n}\n");
}

static void write_program(void)
{
    struct buffer xml = { 0 }, source = { 0 };
    buffer_printf(
        &xml,
        "<structure version=\"1\" id=\"f00d\" path=\"/imaginary/model\" debug-info=\"yes\">\n");
    for (uint32_t function = 0; function < job.functions; function++) {
        const unsigned file = function / FILE_FUNCTIONS + 1;
        if (function % FILE_FUNCTIONS == 0)
            buffer_printf(&xml, "<file id=\"%u\" path=\"%s/.source/part%u.cpp\"/>\n", file,
                          job.folder, file);
        put_function(&xml, &source, function);
        if ((function + 1) % FILE_FUNCTIONS == 0)
            write_file(memory_printf("%s/.source/part%u.cpp", job.folder, file), &source);
    }
    buffer_printf(&xml, "</structure>\n");
    write_file(path_join(job.folder, "model.struct"), &xml);
}

/* False if the parent has used every call site. */
static bool add_frame(uint32_t number, uint32_t parent)
{
    struct frame *above = &job.frames[parent];
    unsigned site = (unsigned)random_below(SITES);
    if (above->used_sites == UINT16_MAX)
        return false;
    while (above->used_sites >> site & 1)
        site = (site + 1) % SITES;
    above->used_sites |= (uint16_t)(1 << site);
    job.frames[number] =
        (struct frame){ parent, callee_of(above->function, site), .site = (uint8_t)site,
                        .line = (uint8_t)random_below(SITES) };
    return true;
}

/* Returns the entropy of one draw, in bits. */
static double make_phases(void)
{
    const uint32_t count = job.phase_frames;
    job.frames = memory_new(SPINE + PHASES * count, sizeof *job.frames);
    for (uint32_t i = 1; i < SPINE; i++)
        add_frame(i, i - 1);
    for (uint32_t first = SPINE; first < SPINE + PHASES * count; first += count)
        for (uint32_t i = 0; i < count; i++)
            while (!add_frame(first + i, i ? first + (uint32_t)random_below(i) : SPINE - 1)) {
            }
    job.odds = memory_new(count, sizeof *job.odds);
    job.ranking = memory_new(count, sizeof *job.ranking);
    double sum = 0, weighted_logs = 0;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t other = (uint32_t)random_below(i + 1);
        const double odds = pow(i + 1, -ZIPF_EXPONENT);
        job.ranking[i] = job.ranking[other];
        job.ranking[other] = i;
        job.odds[i] = sum += odds;
        weighted_logs += odds * log2(odds);
    }
    return log2(sum) - weighted_logs / sum;
}

static uint32_t draw_frame(uint32_t rank, unsigned phase)
{
    const double drawn =
        (double)random_below(UINT64_C(1) << 52) / 0x1p52 * job.odds[job.phase_frames - 1];
    uint32_t low = 0;
    for (uint32_t count = job.phase_frames; count > 1; count -= count / 2)
        low += job.odds[low + count / 2 - 1] < drawn ? count / 2 : 0;
    if (low >= 2 && (low ^ 1) < job.phase_frames && (rank * 2654435761U >> low / 2 % 16 & 0x10000))
        low ^= 1;
    return SPINE + phase * job.phase_frames + job.ranking[low];
}

struct stream {
    struct buffer *log;
    uint32_t number, thread, node_count;
    struct buffer definitions, trace;
};

static void seal(struct stream *stream, enum log_extent_kind kind, struct buffer *bytes)
{
    const struct log_extent extent = { LOG_EXTENT_MAGIC,
                                       kind,
                                       stream->number,
                                       (uint32_t)(sizeof extent + bytes->size + LOG_PAGE - 1) /
                                           LOG_PAGE * LOG_PAGE,
                                       (uint32_t)bytes->size,
                                       1,
                                       hash_bytes(bytes->bytes, bytes->size, 0) };
    uint8_t *out = memset(buffer_room(stream->log, extent.size), 0, extent.size);
    memcpy(mempcpy(out, &extent, sizeof extent), buffer_text(bytes), bytes->size);
    stream->log->size += extent.size;
    bytes->size = 0;
}

static void define(struct stream *stream, enum log_definition type, const uint64_t *numbers,
                   size_t count, const char *const *texts)
{
    struct buffer *out = &stream->definitions;
    if (out->size > EXTENT_SIZE - 256)
        seal(stream, LOG_DEFINITIONS, out);
    buffer_add(out, (uint8_t[]){ type, 0 }, 2);
    const size_t start = out->size;
    for (size_t i = 0; i < count; i++)
        buffer_varint(out, numbers[i]);
    for (; texts && *texts; texts++)
        buffer_add(out, *texts, strlen(*texts) + 1);
    out->bytes[start - 1] = (uint8_t)(out->size - start);
}

static uint32_t add_node(struct stream *stream, uint32_t parent, uint64_t address)
{
    define(stream, LOG_NODE, (uint64_t[]){ parent, LOG_FIRST_MODULE, address }, 3, NULL);
    return ++stream->node_count;
}

/* The node of a sample in the frame. */
static uint32_t leaf_of(struct stream *stream, uint32_t number)
{
    uint32_t path[256], depth = 0;
    for (uint32_t at = number; at && job.frames[at].thread != stream->thread + 1;
         at = job.frames[at].parent)
        path[depth++] = at;
    while (depth) {
        struct frame *frame = &job.frames[path[--depth]], *parent = &job.frames[frame->parent];
        frame->thread = stream->thread + 1;
        frame->node[0] =
            add_node(stream, parent->node[0], address_of(parent->function, frame->site));
        frame->node[1] = 0;
    }
    struct frame *frame = &job.frames[number];
    job.sampled += !frame->node[1];
    if (!frame->node[1])
        frame->node[1] =
            add_node(stream, frame->node[0], address_of(frame->function, frame->line) + 4);
    return frame->node[1];
}

static void define_metrics(struct stream *stream)
{
    static const char *const names[METRICS] = { "cpu time",      "cycles",    "instructions",
                                                "L1 misses",     "L2 misses", "L3 misses",
                                                "branch misses", "flops" };
    for (uint64_t metric = 0; metric < METRICS; metric++)
        define(stream, LOG_METRIC,
               (uint64_t[]){ metric, metric ? 0 : 9, metric ? 0 : LOG_METRIC_IS_CPU_TIME }, 3,
               (const char *[]){ names[metric], metric ? "events" : "s", "imaginary", NULL });
}

static void add_thread(struct buffer *log, struct log_header *header, uint32_t thread)
{
    static const uint64_t weights[METRICS] = { 8000000, 20000003, 30000001, 400009,
                                               100003,  20011,    50021,    10000019 };
    const uint32_t rank = thread / RANK_THREADS, number = thread % RANK_THREADS;
    const uint64_t count = job.records / job.threads, iteration = count / ITERATIONS + 1;
    const uint64_t second_phase = iteration * (40 + rank * 7 % 23) / 100,
                   third_phase = iteration * 85 / 100;
    struct stream stream = { .log = log, .number = number + 1, .thread = thread };
    if (!number)
        define_metrics(&stream);
    define(&stream, LOG_THREAD, (uint64_t[]){ number, thread + 100, 0 }, 3, NULL);
    define(&stream, LOG_MODULE, (uint64_t[]){ LOG_FIRST_MODULE }, 1,
           (const char *[]){ "f00d", "/imaginary/model", NULL });
    uint64_t time = 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint32_t frame =
            draw_frame(rank, (i % iteration >= second_phase) + (i % iteration >= third_phase));
        const uint64_t step = (1000 - JITTER_US + random_below(2 * JITTER_US + 1)) * 1000,
                       metric = i % METRICS;
        const uint64_t fields[] = { number << LOG_KIND_BITS | LOG_SWITCH,
                                    time,
                                    (uint64_t)leaf_of(&stream, frame) << LOG_KIND_BITS | LOG_SAMPLE,
                                    step,
                                    metric,
                                    weights[metric] };
        for (size_t f = stream.trace.size ? 2 : 0; f < LENGTH(fields); f++)
            buffer_varint(&stream.trace, fields[f]);
        if (stream.trace.size > EXTENT_SIZE - 256 || i + 1 == count)
            seal(&stream, LOG_TRACE, &stream.trace);
        time += step;
        header->samples[metric]++;
        header->cpu_time += step;
        job.totals[metric] += weights[metric];
        job.function_samples[job.frames[frame].function] += !metric;
    }
    header->end_time = time > header->end_time ? time : header->end_time;
    seal(&stream, LOG_DEFINITIONS, &stream.definitions);
    buffer_free(&stream.definitions);
    buffer_free(&stream.trace);
}

static void write_rank(uint32_t rank)
{
    const uint64_t start = START + random_below(2000) * 1000;
    struct log_header header = { .version = LOG_VERSION,
                                 .traced = 1,
                                 .start_real = start,
                                 .start_monotonic = start - START,
                                 .pid = 1000 + rank,
                                 .rank = (int32_t)rank,
                                 .rank_count =
                                     (uint32_t)(job.threads + RANK_THREADS - 1) / RANK_THREADS,
                                 .ending = LOG_EXITED,
                                 .program = "model",
                                 .command = "./model" };
    memcpy(header.magic, LOG_MAGIC, sizeof header.magic);
    snprintf(header.host, sizeof header.host, "node%u", (unsigned)rank / 16);
    struct buffer log = { 0 };
    buffer_add(&log, (uint8_t[LOG_PAGE]){ 0 }, LOG_PAGE);
    for (uint32_t thread = rank * RANK_THREADS;
         thread < (rank + 1) * RANK_THREADS && thread < job.threads; thread++)
        add_thread(&log, &header, thread);
    memcpy(log.bytes, &header, sizeof header);
    write_file(memory_printf("%s/rank-%u/%s-%u-0" LOG_SUFFIX, job.folder, (unsigned)rank,
                             header.host, (unsigned)header.pid),
               &log);
}

static void print_truth(double context_bits)
{
    printf("{\"samples\": %" PRIu64 ", \"sampled_contexts\": %" PRIu64
           ", \"entropy_bits\": %.3f, \"totals\": [",
           job.records / job.threads * job.threads, job.sampled,
           context_bits + log2(2 * JITTER_US + 1));
    for (size_t metric = 0; metric < METRICS; metric++)
        printf("%s%" PRIu64, metric ? ", " : "", job.totals[metric]);
    printf("], \"time_samples_by_function\": [");
    for (uint32_t function = 0; function < job.functions; function++)
        printf("%s%" PRIu64, function ? ", " : "", job.function_samples[function]);
    printf("]}\n");
}

int main(int argc, char **argv)
{
    const uint64_t contexts = argc > 4 ? strtoull(argv[3], NULL, 10) : 0;
    if (contexts < 100 || !(job.threads = strtoull(argv[2], NULL, 10)) ||
        (job.records = strtoull(argv[4], NULL, 10)) < job.threads) {
        fputs("Usage: generate FOLDER THREADS CONTEXTS RECORDS [SEED]\n", stderr);
        return 2;
    }
    job.folder = argv[1];
    job.seed = argc > 5 ? strtoull(argv[5], NULL, 10) : 1;
    job.phase_frames =
        (uint32_t)((double)contexts / 3.6 /
                   PHASES); /* a frame, its line, its instruction and mostly a loop */
    job.functions = (uint32_t)(contexts / 5000 + 1) * FILE_FUNCTIONS;
    job.function_samples = memory_new(job.functions, sizeof *job.function_samples);
    write_program();
    const double context_bits = make_phases();
    for (uint32_t rank = 0; rank < (job.threads + RANK_THREADS - 1) / RANK_THREADS; rank++)
        write_rank(rank);
    print_truth(context_bits);
    return EXIT_SUCCESS;
}
