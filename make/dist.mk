# The release's tarball, and its trial.

TARBALL = $(PACKAGE_TARNAME)-$(VERSION).tar.gz
DISTCHECK_CONFIGURE_FLAGS =

.PHONY: dist distcheck

dist:
	$(srcdir)/scripts/dist $(TARBALL)

distcheck: dist
	MAKE='$(MAKE)' $(srcdir)/scripts/distcheck $(TARBALL) $(DISTCHECK_CONFIGURE_FLAGS)
