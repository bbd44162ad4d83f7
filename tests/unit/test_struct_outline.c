/* The interface that db uses, tried on the C library and on this program. */
#include <dlfcn.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "common/memory.h"
#include "tests/unit/struct_checks.h"

enum { BINARIES = 2, ASKERS = 3, QUESTIONS = 60 };

static struct outline *wholes[BINARIES];
static char *scratch;

static int analyse_binaries(void **state)
{
    (void)state;
    Dl_info libc;
    if (!dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc))
        return -1;
    const char *paths[BINARIES] = { libc.dli_fname, "/proc/self/exe" };
    for (size_t i = 0; i < BINARIES; i++) {
        struct error err;
        const struct outline_request request = { .path = paths[i], .name = "module", .jobs = 2 };
        wholes[i] = outline_analyse(&request, &err);
        if (!wholes[i])
            return -1;
    }
    scratch = memory_printf("%s/outline-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    return close(mkstemp(scratch));
}

static int clean_up(void **state)
{
    (void)state;
    for (size_t i = 0; i < BINARIES; i++)
        outline_destroy(wholes[i]);
    if (scratch)
        unlink(scratch);
    free(scratch);
    return 0;
}

static void scopes_nest_and_spans_are_disjoint(void **state)
{
    (void)state;
    for (size_t i = 0; i < BINARIES; i++) {
        assert_true(wholes[i]->scope_count > 100);
        assert_true(scopes_nest(wholes[i]));
        assert_true(spans_are_found(wholes[i]));
        assert_null(outline_find(wholes[i], 0));
    }
}

struct asker {
    pthread_t thread;
    const struct outline *whole;
    uint64_t addresses[QUESTIONS];
    struct outline *part;
};

static void *ask(void *argument)
{
    struct asker *asker = argument;
    struct error err;
    const struct outline_request request = { .path = asker->whole->path,
                                             .name = "module",
                                             .addresses = asker->addresses,
                                             .address_count = QUESTIONS };
    asker->part = outline_analyse(&request, &err);
    return NULL;
}

static void on_demand_equals_whole_in_any_thread(void **state)
{
    (void)state;
    struct asker askers[ASKERS];
    for (size_t a = 0; a < ASKERS; a++) {
        const struct outline *whole = askers[a].whole = wholes[a % BINARIES];
        for (size_t i = 0; i < QUESTIONS; i++)
            askers[a].addresses[i] =
                whole->spans[(i * ASKERS + a) * whole->span_count / ASKERS / QUESTIONS].end - 1;
        assert_int_equal(pthread_create(&askers[a].thread, NULL, ask, &askers[a]), 0);
    }
    for (size_t a = 0; a < ASKERS; a++)
        pthread_join(askers[a].thread, NULL);
    for (size_t a = 0; a < ASKERS; a++) {
        const struct outline *part = askers[a].part;
        assert_non_null(part);
        size_t functions = 0;
        for (size_t i = 0; i < part->scope_count; i++)
            functions += part->scopes[i].kind == OUTLINE_FUNCTION;
        assert_in_range(functions, 1, QUESTIONS);
        for (size_t i = 0; i < QUESTIONS; i++)
            assert_non_null(outline_find(part, askers[a].addresses[i]));
        assert_true(is_part_of(part, askers[a].whole));
        outline_destroy(askers[a].part);
    }
}

static struct outline *read_bytes(const void *bytes, size_t size, struct error *err)
{
    assert_true(file_replace(scratch, bytes, size, err));
    return outline_read(scratch, err);
}

static void xml_round_trip(void **state)
{
    (void)state;
    assert_true(survives_a_file(wholes[0], scratch, 3));
    struct error err;
    char id[MODULE_ID_SIZE];
    assert_true(outline_binary_id(wholes[0]->path, id, &err));
    assert_string_equal(id, wholes[0]->id);
}

#define ROOT "<structure version='1' id='ab'>"
#define FUNCTION ROOT "<function name='f' address='10'>"
#define END "</function></structure>"

static void the_reader_says_what_is_wrong(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        { "", "not a structure file" },
        { "<other version='1'/>", "not a structure file" },
        { "<!DOCTYPE structure [<!ENTITY e 'ab'>]><structure version='1' id='&e;'/>",
          "not a structure file" },
        { "<structure version='2' id='ab'/>", "version 2" },
        { "<structure version='1'/>", "which binary" },
        { ROOT "<file id='2' path='a'/></structure>", "in order" },
        { ROOT "<loop address='1'/></structure>", "out of place" },
        { ROOT "<code spans='1+1:1'/></structure>", "outside any function" },
        { ROOT "<function address='1'/></structure>", "no name" },
        { ROOT "<function name='f'/></structure>", "address" },
        { FUNCTION "<function name='g' address='1'/>" END, "out of place" },
        { FUNCTION "<loop address='1' file='1'/>" END, "not declared" },
        { FUNCTION "<loop address='1' line='4294967296'/>" END, "line" },
        { FUNCTION "<code spans='10+4:1 13+2:2'/>" END, "overlap" },
        { FUNCTION "<code spans='10+0:1'/>" END, "span" },
        { FUNCTION "<code spans='ffffffffffffffff+2:1'/>" END, "span" },
        { FUNCTION "<code spans='10'/>" END, "span" },
        { FUNCTION "<what/>" END, "unknown" },
        { FUNCTION "<a:loop xmlns:a='b' address='1'/>" END, "namespace" },
        { FUNCTION "<loop address='&e;'/>" END, "XML is damaged" },
        { FUNCTION "<inline name='\xe9' address='1'/>" END, "UTF-8" },
        { FUNCTION END "<structure/>", "XML is damaged" },
    };
    struct error err;
    for (size_t i = 0; i < LENGTH(cases); i++) {
        assert_null(read_bytes(cases[i][0], strlen(cases[i][0]), &err));
        if (!strstr(err.text, scratch) || !strstr(err.text, cases[i][1]))
            fail_msg("%s gave %s", cases[i][0], err.text);
    }
}

static void the_reader_refuses_every_truncation(void **state)
{
    (void)state;
    static const char text[] = ROOT "<warning text='a &amp; b'/><function name='f' address='10'>"
                                    "<code spans='10+4:1'/>" END;
    struct error err;
    for (size_t size = 0; size < strlen(text); size++)
        assert_null(read_bytes(text, size, &err));
    struct outline *outline = read_bytes(text, strlen(text), &err);
    assert_non_null(outline);
    assert_int_equal(outline->warning_count, 1);
    assert_string_equal(outline->warnings[0], "a & b");
    assert_string_equal(outline_find(outline, 0x13)->file, "");
    outline_destroy(outline);
}

static void long_names_are_cut_once(void **state)
{
    (void)state;
    static const char *const letters[] = { "a", "\xe2\x82\xac", "&#9;", "&quot;" };
    for (size_t i = 0; i < LENGTH(letters); i++) {
        struct buffer text = { 0 };
        buffer_printf(&text, ROOT "<function address='1' name='");
        for (size_t n = 0; n < 17000; n++)
            buffer_printf(&text, "%s", letters[i]);
        buffer_printf(&text, "'>" END);
        struct outline *outline = read_bytes(text.bytes, text.size, &(struct error){ 0 });
        assert_non_null(outline);
        assert_in_range(strlen(outline->scopes[0].name), 16381, 16384);
        assert_true(survives_a_file(outline, scratch, 1));
        outline_destroy(outline);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scopes_nest_and_spans_are_disjoint),
        cmocka_unit_test(on_demand_equals_whole_in_any_thread),
        cmocka_unit_test(xml_round_trip),
        cmocka_unit_test(the_reader_says_what_is_wrong),
        cmocka_unit_test(the_reader_refuses_every_truncation),
        cmocka_unit_test(long_names_are_cut_once),
    };
    return cmocka_run_group_tests(tests, analyse_binaries, clean_up);
}
