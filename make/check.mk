# Tests and benchmarks.

PYTEST_FLAGS =
UNIT_TESTS = $(patsubst tests/unit/%.c,build/tests/%,$(filter tests/unit/test_%,$(call sources,tests/unit)))

.PHONY: check check-gpu soak bench

build/obj/libtest.a: $(filter-out build/obj/tests/unit/test_%,$(call objects,tests/unit))
build/tests/%: build/obj/tests/unit/%.o build/obj/libtest.a $(ARCHIVES)
	$(call link,$(ANALYSIS_LIBS) $(CMOCKA_LIBS))

build/tests/generate: build/obj/tests/bench/generate.o build/obj/libcommon.a
	$(call link,-lm)

PYTEST_WORKERS = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && echo '-n 2 --dist loadfile')
# pytest runs the cmocka programs too, so that there is one count of results.
check: all $(if $(HAVE_CMOCKA),$(UNIT_TESTS)) build/tests/generate
	@$(PYTHON) -c 'import pytest' 2>/dev/null || \
	    { echo 'make check needs pytest: install it, or name a Python that has it with PYTHON=' >&2; exit 1; }
	TVIEW_BUILD=$(call quote,$(CURDIR)/build) TVIEW_CUDA='$(CUDA_HOME)' PYTHONDONTWRITEBYTECODE=1 \
	    $(PYTHON) -m pytest -p no:cacheprovider -q -ra $(PYTEST_WORKERS) $(PYTEST_FLAGS) \
	    $(srcdir)/tests/e2e

# Real kernels on a real GPU, against CUDA's own timers.
check-gpu: all
	TVIEW_GPU=1 TVIEW_REQUIRE_ALL=1 $(MAKE) check PYTEST_FLAGS='-k test_real_gpu'

# Each program that has broken other profilers, 200 times under each kind of collector.
soak: all
	TVIEW_SOAK=200 $(MAKE) check PYTEST_FLAGS='-k test_hazards'

bench: all build/tests/generate
	TVIEW_BUILD=$(call quote,$(CURDIR)/build) PYTHONDONTWRITEBYTECODE=1 $(PYTHON) $(srcdir)/tests/bench/run.py
