# measure: the launcher, and the libraries that go into the measured program.

PLUGINS = mem io pthreads
soname = $(firstword $(subst =, ,$(1)))
# Below build/, as they are installed.
RUNTIME = $(if $(HAVE_MEASURE),$(addprefix lib/tview/,libomp-alias.so \
    $(patsubst %,libtview-%.so,runtime runtime-waits mpi omp runtime-mpi-omp $(PLUGINS)) \
    $(foreach adapter,$(MPI_ADAPTERS),abi-$(call soname,$(adapter))) \
    $(if $(STATIC_LIBS),libtview-measure.a)))

pic_objects = $(patsubst %,build/pic/%.o,$(basename $(1)))
RUNTIME_OBJECTS = $(call pic_objects,$(call sources,measure/runtime measure/collectors measure/shared) \
    common/hash common/module_id)
PRELOADED_OBJECTS = $(call pic_objects,measure/linkage/preloaded measure/linkage/bypass)
# With the wrappers for blocking calls comes all that stands in front of no further function.
WAITS_OBJECTS = $(RUNTIME_OBJECTS) $(PRELOADED_OBJECTS) $(call pic_objects,measure/job measure/run \
    $(call sources,measure/support $(if $(CUDA_HOME),measure/cuda)) \
    $(addprefix common/,buffer cli error file memory progress text))
MPI_OBJECTS = $(call pic_objects,$(filter-out %/adapter.c,$(call sources,measure/mpi)) \
    common/mpi_format common/mpip_flags)
OMP_OBJECTS = $(call pic_objects,$(call sources,measure/omp) common/omp_format)
STATIC_OBJECTS = $(call pic_objects,measure/linkage/static \
    $(addprefix measure/,launch events without_loader counters counter_trial_without_papi job kernel_events run summary) \
    $(addprefix common/,buffer cli error file memory no_samples progress text))

all: $(RUNTIME:%=build/%)

# PAPI must find the launcher's own syscall().
EXPORT_SYSCALL = -Wl,--export-dynamic
UNUSED_TRIAL = %/counter_trial$(if $(HAVE_PAPI),_without_papi).o
LAUNCHER_OBJECTS = $(filter-out $(UNUSED_TRIAL) %/without_loader.o, \
    $(call objects,measure measure/shared measure/lookout))
ifeq ($(SANITIZE),-fsanitize=thread)
# ThreadSanitizer cannot follow the launcher's clone(), and would find no thread there.
build/plain/%.o: $(srcdir)/%.c Makefile
	@mkdir -p $(@D) && echo "  CC   $*.c (plain)"
	$(Q)$(CC) $(COMPILE_FLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<
build/bin/measure: SANITIZE =
build/bin/measure: $(patsubst build/obj/%,build/plain/%,build/obj/measure/main.o $(LAUNCHER_OBJECTS) \
    $(filter-out %/xml_reader.o,$(call objects,common)))
else
build/bin/measure: build/obj/measure/main.o $(LAUNCHER_OBJECTS) build/obj/libcommon.a
endif
build/bin/measure:
	$(call link,$(EXPORT_SYSCALL) -ldl)

build/pic/%.o: $(srcdir)/%.c Makefile
	@mkdir -p $(@D) && echo "  CC   $*.c (runtime)"
	$(Q)$(CC) $(COMPILE_FLAGS) $(CFLAGS) $(RUNTIME_FLAGS) -MMD -MP -c -o $@ $<

# Some of its wrappers must end in tail calls.
build/pic/measure/plugins/mem/%.o: RUNTIME_FLAGS += -O2

# Each runtime is first gathered into one object, whose code lies between two symbols.
GATHER = $(CC) -r -nostdlib -Wl,-T,$(srcdir)/measure/linkage/gather.ld
build/pic/runtime.o: $(filter-out %/blocking_calls.o,$(RUNTIME_OBJECTS)) $(PRELOADED_OBJECTS)
build/pic/runtime-waits.o: $(WAITS_OBJECTS)
build/pic/mpi.o: $(WAITS_OBJECTS) $(MPI_OBJECTS)
build/pic/omp.o: $(WAITS_OBJECTS) $(OMP_OBJECTS)
build/pic/runtime-mpi-omp.o: $(WAITS_OBJECTS) $(MPI_OBJECTS) $(OMP_OBJECTS)
$(foreach plugin,$(PLUGINS),$(eval build/pic/$(plugin).o: $(call pic_objects,measure/runtime/system \
    measure/runtime/lasting measure/linkage/bypass $(call sources,measure/plugins measure/plugins/$(plugin)))))
$(patsubst %,build/pic/%.o,runtime runtime-waits mpi omp runtime-mpi-omp $(PLUGINS)):
	$(Q)$(GATHER) -o $@ $^

# -z now: no lazy binding inside a signal handler.
build/lib/tview/libtview-%.so: build/pic/%.o
	@mkdir -p $(@D) && echo "  LINK $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-z,now,-z,defs,-z,nodelete,--as-needed \
	    -Wl,-Bsymbolic-functions,--version-script=$(srcdir)/measure/linkage/versions.map -o $@ $< -ldl

# See measure/omp/offload.h.
EMPTY_LIBRARY = $(CC) $(LDFLAGS) -shared -nostdlib -x c /dev/null -x none
build/lib/tview/libomp-alias.so: Makefile
	@mkdir -p $(@D) build/pic && echo "  LINK $@"
	$(Q)$(EMPTY_LIBRARY) -Wl,-soname,libomp.so.5 -o build/pic/libomp.so.5
	$(Q)$(EMPTY_LIBRARY) -Wl,-soname,libomp.so,--no-as-needed -o $@ build/pic/libomp.so.5

build/lib/tview/abi-%: $(srcdir)/measure/mpi/adapter.c $(srcdir)/measure/mpi/abi.h Makefile
	@mkdir -p $(@D) && echo "  LINK $@"
	$(Q)$(patsubst $*=%,%,$(filter $*=%,$(MPI_ADAPTERS))) -shared -fPIC -iquote $(srcdir) -o $@ $<

# The archive holds one object, with libunwind in it, whose only global names are the wrappers.
build/pic/wrapped.txt: $(srcdir)/measure/runtime/wrap.h $(srcdir)/measure/runtime/blocking_calls.h
	@mkdir -p $(@D)
	$(Q)printf '#define NAME(name, ...) name\nnames: ALL_WRAPPED(NAME)\n' | \
	    $(CC) $(COMPILE_FLAGS) -include $< -E -P - | sed -n 's/^names://p' | xargs -n 1 >$@

build/lib/tview/libtview-measure.a: $(RUNTIME_OBJECTS) $(STATIC_OBJECTS) build/pic/wrapped.txt
	@mkdir -p $(@D) && echo "  LINK $@"
	$(Q)$(GATHER) -o build/pic/static.o $(filter %.o,$^) -Wl,--start-group $(STATIC_LIBS) -Wl,--end-group
	$(Q)$(OBJCOPY) $$(sed 's/.*/--redefine-sym &=__wrap_&/' build/pic/wrapped.txt) \
	    --wildcard --keep-global-symbol='__wrap_*' build/pic/static.o
	$(Q)rm -f $@ && $(AR) qcs $@ build/pic/static.o
