/* A collector's numbers for metrics, tables and tracks are the log's plus one. Its places are
 * nodes. */
#include "measure/runtime/host.h"

#include <string.h>

#include "measure/runtime/control.h"
#include "measure/runtime/guest.h"
#include "measure/runtime/lasting.h"
#include "measure/runtime/log_file.h"
#include "measure/runtime/process.h"
#include "measure/runtime/regions.h"
#include "measure/runtime/sample.h"
#include "measure/runtime/table.h"

_Static_assert((int)TVIEW_PLACE == LOG_FIELD_NODE && (int)TVIEW_INDEX == LOG_FIELD_INDEX &&
                   TVIEW_MAX_FIELDS == LOG_MAX_FIELDS && TVIEW_UNTIL_END == LOG_UNTIL_END,
               "a collector's declarations go into the log as they are");

enum {
    MOST_DECIMALS = 19,
    RESERVED = 32 /* metrics and tables, for the collectors that start later */
};
enum { SALT_CALL_SITE = 1, SALT_VARIABLE, SALT_TOTAL };

static bool is_of_events[LOG_MAX_METRICS + 1];
static struct tview_track tracks[LOG_MAX_TRACKS];
static unsigned track_count, table_count;
static struct layout {
    uint8_t field_count;
    uint16_t names, places; /* a bit for each such field */
} layouts[LOG_MAX_TABLES + 1];
static bool has_started;

static unsigned refuse(const char *what, const char *name)
{
    process_note(what, name);
    return 0;
}

static const char *keep(const char *text)
{
    const size_t length = text ? strnlen(text, LONGEST_NAME) : 0;
    char *kept = lasting_allocate(length + 1);
    return kept && length ? memcpy(kept, text, length) : "";
}

static unsigned declare_metric(const struct tview_metric *given)
{
    if (has_started || !given->name || given->decimals > MOST_DECIMALS ||
        metric_count() >= LOG_MAX_METRICS - RESERVED)
        return refuse("a metric is late, lacks a name, or has too many decimals or fellows",
                      given->name);
    if (metric_exists(given->name))
        return refuse("a metric was left out, since another has its name", given->name);
    const unsigned number =
        1 + metric_declare(&(struct tview_metric){
                keep(given->name), keep(given->unit), keep(given->description), given->decimals,
                log_is_traced && !(given->flags & TVIEW_METRIC_OF_EVENTS) ? LOG_METRIC_IS_UNTRACED
                                                                          : 0 });
    is_of_events[number] = given->flags & TVIEW_METRIC_OF_EVENTS;
    return number;
}

static const struct tview_table *keep_table(const struct tview_table *given, size_t field_count)
{
    struct tview_table *table = lasting_allocate(sizeof *table);
    if (!table)
        return NULL;
    *table = (struct tview_table){ keep(given->name), keep(given->description),
                                   .is_drawn = given->is_drawn };
    for (size_t i = 0; i < field_count; i++) {
        table->fields[i] = given->fields[i];
        table->fields[i].name = keep(given->fields[i].name);
        table->fields[i].unit = keep(given->fields[i].unit);
    }
    return table;
}

static unsigned declare_table(const struct tview_table *table)
{
    struct layout layout = { 0 };
    bool is_valid = !has_started && table->name && table->description && table->fields->name &&
                    table_count < LOG_MAX_TABLES - RESERVED;
    for (const struct tview_field *field = table->fields;
         layout.field_count < LOG_MAX_FIELDS && field->name; field++) {
        is_valid &= field->type < LOG_FIELD_TYPES && field->type != LOG_FIELD_TEXT &&
                    field->decimals <= MOST_DECIMALS && field->metric <= metric_count();
        layout.places |= (uint16_t)((field->type == TVIEW_PLACE) << layout.field_count);
        layout.names |= (uint16_t)((field->type == TVIEW_NAME) << layout.field_count++);
    }
    const struct tview_table *kept = is_valid ? keep_table(table, layout.field_count) : NULL;
    if (!kept)
        return refuse("a table is late, lacks a name or a description, has a wrong field, or too "
                      "many fellows",
                      table->name);
    const unsigned number = table_declare(kept) + 1;
    table_count++;
    layouts[number] = layout;
    return number;
}

static unsigned declare_track(const struct tview_track *track)
{
    if (has_started || !track->name || track->decimals > MOST_DECIMALS ||
        track_count == LOG_MAX_TRACKS)
        return refuse("a track is late, lacks a name, or has too many decimals or fellows",
                      track->name);
    tracks[track_count] = (struct tview_track){ keep(track->name), keep(track->unit),
                                                track->decimals, track->is_count };
    return ++track_count;
}

void host_define_tracks(struct thread *thread)
{
    has_started = true;
    for (unsigned i = 0; i < track_count; i++)
        stream_define(&thread->stream, LOG_TRACK,
                      (uint64_t[]){ i, tracks[i].decimals, tracks[i].is_count }, 3,
                      (const char *[]){ tracks[i].name, tracks[i].unit, NULL });
}

static uint64_t name(const char *text)
{
    return text ? names_add(text) : 0;
}

static uint64_t measured_time(void)
{
    const uint64_t now = log_now();
    return now - control_paused_time(now);
}

static void note(const char *text)
{
    process_note(text, NULL);
}

/* NULL where nothing may be recorded. */
static inline struct guest *recorder(void)
{
    const struct thread *thread = thread_self;
    if (thread && thread->guest && thread->guest->inside)
        return thread->guest;
    if (thread && !thread->busy)
        process_note_once(NOTE_MISUSE,
                          "a collector recorded without entering, and that was left out");
    return thread && thread->busy && has_started ? guest_self() : NULL;
}

static uint64_t place_below(struct thread *thread, uint32_t node, uint64_t name)
{
    if (name)
        node = names_text(name)
                   ? stream_child(&thread->stream, node, marker_frame(LOG_NAMED + name))
                   : STREAM_NO_NODE;
    return node == STREAM_NO_NODE ? 0 : node;
}

static uint64_t read_path(struct thread *thread, uint64_t name)
{
    sample_shape(thread);
    return place_below(thread, stream_node(&thread->stream, &thread->stack), name);
}

static uint64_t here(uint64_t name)
{
    return recorder() && !control_is_paused() ? guest_by_stack(name, read_path) : 0;
}

/* For work on the stream inside thread_work. */
struct errand {
    uint64_t key, number, value;
    uintptr_t address;
    uint64_t result;
};

static void add_call_site(void *opaque)
{
    struct errand *errand = opaque;
    struct thread *thread = thread_self;
    const struct module *module = module_at(errand->address);
    const uint64_t frame = module ? frame_make(module->number, errand->address - module->bias)
                                  : frame_make(LOG_ANONYMOUS_MODULE, 0);
    errand->result =
        slots_put(&thread->guest->by_stack, errand->key,
                  place_below(thread, stream_child(&thread->stream, 0, frame), errand->number));
}

static uint64_t call_site(const void *return_address, uint64_t name)
{
    const struct guest *guest = recorder();
    if (!guest || control_is_paused())
        return 0;
    const uint64_t key =
        key_mix((uintptr_t)return_address,
                (modules_unload_count() * LOG_MAX_NAMES + name) * 4 + SALT_CALL_SITE);
    struct errand errand = { key, name, .address = (uintptr_t)return_address - 1,
                             .result = slots_find(&guest->by_stack, key) };
    if (!errand.result && !log_is_stopped())
        thread_work(thread_self, add_call_site, &errand);
    return errand.result;
}

static void add_variable(void *opaque)
{
    struct errand *errand = opaque;
    struct thread *thread = thread_self;
    const uint32_t parent = stream_child(&thread->stream, 0, marker_frame(LOG_VARIABLE));
    errand->result =
        slots_put(&thread->guest->by_stack, errand->key,
                  place_below(thread, stream_child(&thread->stream, parent, errand->value), 0));
}

static uint64_t variable(const void *address)
{
    const struct guest *guest = recorder();
    const struct module *module = guest ? module_at((uintptr_t)address) : NULL;
    if (!module)
        return 0;
    const uint64_t frame = frame_make(module->number, (uintptr_t)address - module->bias),
                   key = key_mix(frame, SALT_VARIABLE);
    struct errand errand = { key, .value = frame, .result = slots_find(&guest->by_stack, key) };
    if (!errand.result && !log_is_stopped())
        thread_work(thread_self, add_variable, &errand);
    return errand.result;
}

static bool is_misused(bool condition)
{
    if (condition)
        process_note_once(NOTE_MISUSE, "a collector gave a place, a name or a number that it was "
                                       "not given for that use, and that was left out");
    return condition;
}

static void add_total(void *opaque)
{
    struct errand *errand = opaque;
    struct thread *thread = thread_self;
    errand->result = slots_put(&thread->guest->rows, errand->key,
                               (uintptr_t)stream_total(&thread->stream, (uint32_t)errand->value,
                                                       (uint32_t)errand->number, false));
    log_has_calls(LOG_PLUGINS);
}

static void charge(uint64_t place, unsigned metric, uint64_t amount)
{
    const struct guest *guest = place && metric ? recorder() : NULL;
    if (!guest || is_misused(place > thread_self->stream.node_count || metric > metric_count() ||
                             is_of_events[metric]))
        return;
    const uint64_t key = key_mix(place, metric * 4 + SALT_TOTAL);
    struct errand errand = { key, metric - 1, place, .result = slots_find(&guest->rows, key) };
    if (!errand.result && !log_is_stopped())
        thread_work(thread_self, add_total, &errand);
    if (errand.result)
        ((struct log_total *)errand.result)->value += amount;
}

static void define_name(void *opaque)
{
    struct errand *errand = opaque;
    errand->result = stream_define_name(&thread_self->stream, errand->number);
}

/* Whether the first cells can be written, once their names are defined. */
static bool prepare(unsigned table, const uint64_t *cells, unsigned count)
{
    struct thread *thread = thread_self;
    if (is_misused(table > LOG_MAX_TABLES || !layouts[table].field_count ||
                   count > layouts[table].field_count))
        return false;
    for (unsigned i = 0; i < count; i++) {
        struct errand errand = { .number = cells[i] };
        if (layouts[table].places >> i & 1 && is_misused(cells[i] > thread->stream.node_count))
            return false;
        if (layouts[table].names >> i & 1 && cells[i] &&
            (cells[i] < FIRST_SHARED_NAME || !stream_has_name(&thread->stream, cells[i])) &&
            (is_misused(!names_text(cells[i])) ||
             (thread_work(thread, define_name, &errand), !errand.result)))
            return false;
    }
    log_has_calls(LOG_PLUGINS);
    return !log_is_stopped();
}

static void add_tally(void *opaque)
{
    struct errand *errand = opaque;
    errand->result = slots_put(&thread_self->guest->rows, errand->key,
                               (uintptr_t)table_add_tally(thread_self, (uint32_t)errand->number,
                                                          (const uint64_t *)errand->address));
}

static uint64_t *tally(unsigned table, const uint64_t *first, unsigned count)
{
    struct guest *guest = table ? recorder() : NULL;
    if (!guest)
        return NULL;
    uint64_t key = key_mix(table, 0);
    for (unsigned i = 0; i < count; i++)
        key = key_mix(key, first[i]);
    const uint64_t known = slots_find(&guest->rows, key);
    if (known || !prepare(table, first, count))
        return (uint64_t *)known;
    uint64_t cells[LOG_MAX_FIELDS] = { 0 };
    for (unsigned i = 0; i < count; i++)
        cells[i] = first[i];
    struct errand errand = { key, table - 1, .address = (uintptr_t)cells };
    thread_work(thread_self, add_tally, &errand);
    return (uint64_t *)errand.result;
}

static void add_event(unsigned table, const uint64_t *cells)
{
    if (table && recorder() && !control_is_paused() &&
        prepare(table, cells, table <= LOG_MAX_TABLES ? layouts[table].field_count : 0))
        table_add_event(thread_self, table - 1, cells, layouts[table].field_count);
}

static void add_level(void *opaque)
{
    const struct errand *errand = opaque;
    stream_level(&thread_self->stream, (uint32_t)errand->number, log_now(), errand->value);
    log_has_calls(LOG_PLUGINS);
}

static void add_point(unsigned track, uint64_t value)
{
    if (track && recorder() && !is_misused(track > track_count) && !log_is_stopped())
        thread_work(thread_self, add_level,
                    &(struct errand){ .number = track - 1, .value = value });
}

static void begin_region(uint64_t name)
{
    if (recorder())
        regions_begin(is_misused(!names_text(name)) ? FIRST_SHARED_NAME : name);
}

static void end_region(void)
{
    if (recorder())
        regions_end();
}

const struct tview_host host_functions = {
    .declare_metric = declare_metric,
    .declare_table = declare_table,
    .declare_track = declare_track,
    .now = log_now,
    .measured_time = measured_time,
    .is_paused = control_is_paused,
    .name = name,
    .note = note,
    .enter = guest_enter,
    .leave = guest_leave,
    .here = here,
    .call_site = call_site,
    .variable = variable,
    .charge = charge,
    .tally = tally,
    .add_event = add_event,
    .add_point = add_point,
    .begin_region = begin_region,
    .end_region = end_region,
};
