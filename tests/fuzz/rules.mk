# A fuzzer is NAME.c, which defines fuzz_one, and NAME.py, which writes its seeds.

FUZZ = $(sort $(basename $(notdir $(filter $(wildcard $(srcdir)/tests/fuzz/*.c), \
    $(patsubst %.py,%.c,$(wildcard $(srcdir)/tests/fuzz/*.py))))))
FUZZ_FLAGS =
ENABLED_FUZZERS := $(findstring fuzzer,$(SANITIZE))

build/obj/libmeasure.a: $(LAUNCHER_OBJECTS)
build/obj/libviewer.a: $(call objects,viewer viewer/panes)
build/fuzz/%: build/obj/tests/fuzz/%.o build/obj/tests/fuzz/support.o build/obj/db/library/database.o \
    build/obj/libviewer.a $(filter-out %/libcommon.a,$(ARCHIVES)) build/obj/libmeasure.a build/obj/libcommon.a
	$(call link,-fsanitize=fuzzer $(ANALYSIS_LIBS) $(CURSES_LIBS))

.PHONY: fuzz
fuzz: $(if $(ENABLED_FUZZERS),all $(FUZZ:%=build/fuzz/%))
	$(if $(ENABLED_FUZZERS),,$(error make fuzz needs ./configure --enable-fuzzers CC=clang))
	TVIEW_BUILD='$(CURDIR)/build' PYTHONDONTWRITEBYTECODE=1 PYTHONPATH='$(abspath $(srcdir))/tests/e2e' \
	    $(PYTHON) $(srcdir)/tests/fuzz/campaign.py $(FUZZ_FLAGS) $(FUZZ)
