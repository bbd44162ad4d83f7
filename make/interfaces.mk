# What other programs build with: headers, pkg-config files, and the library that reads a database.

# Below build/, as they are installed.
INTERFACES = lib/libtview-database.so.1 lib/libtview-database.so include/tview/database.h \
    lib/pkgconfig/tview-database.pc \
    $(if $(HAVE_MEASURE),include/tview/measure.h include/tview/collector.h lib/pkgconfig/tview-collector.pc) \
    $(if $(STATIC_LIBS),lib/pkgconfig/tview-measure.pc)

all: $(INTERFACES:%=build/%)

build/include/tview/measure.h: $(srcdir)/measure/measure.h
build/include/tview/collector.h: $(srcdir)/measure/collector.h
build/include/tview/database.h: $(srcdir)/db/library/database.h
build/include/tview/%.h:
	@mkdir -p $(@D) && install -m 644 $< $@

# Escaped for pkg-config, and then for sed.
INCLUDE_IN_PC = $(shell printf %s $(call quote,$(INCLUDE_FROM_LIB)) | \
    sed -e 's/[ "'\''\\]/\\&/g' -e 's/[\\&|]/\\&/g')
# Each is written twice: for use in build/, and for the installation's layout.
pc_files = build/lib/pkgconfig/tview-$(1).pc build/share/pkgconfig/tview-$(1).pc
$(call pc_files,measure): $(srcdir)/measure/tview-measure.pc.in build/pic/wrapped.txt
$(call pc_files,collector): $(srcdir)/measure/tview-collector.pc.in
$(call pc_files,database): $(srcdir)/db/library/tview-database.pc.in
build/lib/pkgconfig/%.pc: INCLUDE_IN_PC = ../include
build/%.pc: Makefile
	@mkdir -p $(@D)
	$(Q)sed -e 's|%VERSION%|$(VERSION)|' -e $(call quote,s|%INCLUDE_FROM_LIB%|$(INCLUDE_IN_PC)|) \
	    -e "s|%WRAP%|$$(sed 's/^/,--wrap=/' /dev/null $(filter %.txt,$^) | tr -d '\n')|" \
	    $(filter %.in,$^) >$@

build/shared/%.o: $(srcdir)/%.c Makefile
	@mkdir -p $(@D) && echo "  CC   $*.c (library)"
	$(Q)$(CC) $(COMPILE_FLAGS) $(CFLAGS) -fPIC -fvisibility=hidden -ffunction-sections $(RUNTIME_SANITIZE) \
	    -MMD -MP -c -o $@ $<

build/lib/libtview-database.so.1: $(patsubst %,build/shared/%.o,db/library/database \
    $(addprefix db/store/,chunk column_reader database manifest reshape tables trace trace_block) \
    $(addprefix common/,arena buffer cli error file hash intern memory progress text xml_reader))
	@mkdir -p $(@D) && echo "  LINK $@"
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -pthread -Wl,-soname,$(@F),-z,defs,--gc-sections,--as-needed \
	    -o $@ $^ $(STORE_LIBS) -lm $(LIBS)

build/lib/libtview-database.so:
	@mkdir -p $(@D) && echo 'INPUT($(@F).1)' >$@
