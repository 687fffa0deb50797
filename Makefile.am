ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/src
AM_CFLAGS = -std=c11 -Wall -Wextra -ffp-contract=off -fno-math-errno -fno-trapping-math -ftree-vectorize $(OPENMP_CFLAGS)
ARFLAGS = cr
AR_FLAGS = cr

EXTRA_DIST = README.md bootstrap \
	debian/changelog debian/control debian/copyright debian/gpucalc.docs debian/gpucalc.install \
	debian/libgpucalc-dev.install debian/libgpucalc0.install debian/libgpucalc0.symbols \
	debian/not-installed debian/python3-gpucalc.install debian/rules debian/source/format
CLEANFILES =

include src/Makemodule.am
include man/Makemodule.am
include tests/Makemodule.am
include src/tools/Makemodule.am
