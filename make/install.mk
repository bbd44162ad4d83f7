# make install and make uninstall, and the files that hold the commands' installed names.

DOCUMENTS = README.md LICENSE $(patsubst $(srcdir)/%,%,$(wildcard $(srcdir)/docs/*.md \
    $(addprefix $(srcdir)/examples/*.,c h cpp f90 py sh md)))
RENAMED = $(foreach command,$(COMMANDS),$(if $(filter $(command),$(name_$(command))),,$(command)))

.PHONY: install uninstall

all: $(COMMANDS:%=build/share/%.1) build/share/completion build/share/layout \
    $(patsubst lib/%,build/share/%,$(filter %.pc,$(INTERFACES)))

# The commands run one another by their installed names, in build/bin too.
define link_name
all: build/bin/$(name_$(1))
build/bin/$(name_$(1)): | build/bin/$(1)
	$(Q)ln -sf $(1) $$@
endef
$(foreach command,$(RENAMED),$(eval $(call link_name,$(command))))

build/share/%.1: $(srcdir)/man/%.1 $(srcdir)/make/rename.awk Makefile
	@mkdir -p $(@D)
	$(Q)awk -v pairs='$(foreach command,$(RENAMED),$(command) $(name_$(command)))' \
	    -f $(srcdir)/make/rename.awk $< >$@

build/share/completion: $(srcdir)/completion/tview.bash Makefile
	@mkdir -p $(@D)
	$(Q)sed -e '/^complete /!b' \
	    $(foreach command,$(COMMANDS),-e 's/ $(command)$$/ $(name_$(command))/;t') -e d $< >$@

# What was compiled in. make install may be given another prefix, but not another layout below it.
LAYOUT = $(call quote,$(RUNTIME_FROM_BIN) $(BIN_FROM_RUNTIME) $(INCLUDE_FROM_LIB))
build/share/layout: Makefile
	@mkdir -p $(@D) && printf '%s\n' $(LAYOUT) >$@

# Calls $(1) with the destination, the source and the mode of each file.
for_each_installed = \
    $(foreach command,$(COMMANDS), \
        $(call $(1),$(bindir)/$(name_$(command)),build/bin/$(command),755) \
        $(call $(1),$(mandir)/man1/$(name_$(command)).1,build/share/$(command).1,644) \
        $(call $(1),$(completiondir)/$(name_$(command)),build/share/completion,644)) \
    $(foreach name,$(patsubst lib/%,%,$(filter lib/%,$(RUNTIME) $(INTERFACES))), \
        $(call $(1),$(libdir)/$(name),build/$(if $(filter %.pc,$(name)),share,lib)/$(name),644)) \
    $(foreach name,$(patsubst include/%,%,$(filter include/%,$(INTERFACES))), \
        $(call $(1),$(includedir)/$(name),build/include/$(name),644)) \
    $(foreach name,$(DOCUMENTS),$(call $(1),$(docdir)/$(name),$(srcdir)/$(name),644))
staged = $(call quote,$(DESTDIR)$(1))
# The empty line ends the command.
define install_file
install -D -m $(3) $(2) $(call staged,$(1))

endef

install: all
	@printf '%s\n' $(LAYOUT) | cmp -s - build/share/layout || { echo >&2 \
	    'bindir, libdir and includedir do not lie to one another as they did in the build.' \
	    'Give them to configure, and build again.'; exit 1; }
	$(call for_each_installed,install_file)

uninstall:
	rm -f $(call for_each_installed,staged)
	@rmdir $(call staged,$(libdir)/tview) $(call staged,$(includedir)/tview) $(call staged,$(docdir)/docs) \
	    $(call staged,$(docdir)/examples) $(call staged,$(docdir)) 2>/dev/null || true
