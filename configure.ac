AC_PREREQ([2.69])
AC_INIT([tview], [1.0.0])
AC_CONFIG_SRCDIR([common/error.h])
AC_CONFIG_HEADERS([config.h])
AC_ARG_PROGRAM
AC_PROG_CC
AC_CHECK_TOOL([AR], [ar], [ar])
AC_CHECK_TOOL([OBJCOPY], [objcopy], [objcopy])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install it first])])

dnl What make cannot hold. Folders to install in may have spaces and quotes.
AS_CASE([$srcdir], [*[[\ \"\'\@%:@\$\&\(\)\,\:\;\%\=\\]]*], [AC_MSG_ERROR([make cannot work with the path $srcdir
Build inside that folder, or reach it by a path without spaces or punctuation, such as ../configure.])])
AS_CASE([$prefix$exec_prefix$bindir$libdir$includedir$datarootdir$datadir$docdir$mandir], [*\@%:@*],
  [AC_MSG_ERROR([make cannot install in a folder with a number sign in its name; install elsewhere, and move it])])

AC_ARG_ENABLE([measure],
  [AS_HELP_STRING([--disable-measure], [leave out measure, for a machine that only views])],
  [], [enable_measure=yes])
AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AC_ARG_ENABLE([sanitizers],
  [AS_HELP_STRING([--enable-sanitizers@<:@=thread@:>@],
    [build with AddressSanitizer and UBSan, or with ThreadSanitizer])],
  [AS_CASE([$enableval], [yes|no|thread], [],
    [AC_MSG_ERROR([--enable-sanitizers takes no value, or thread])])])
AC_ARG_ENABLE([fuzzers],
  [AS_HELP_STRING([--enable-fuzzers], [build with AddressSanitizer and UBSan, for make fuzz; needs CC=clang])])
AC_ARG_WITH([papi],
  [AS_HELP_STRING([--without-papi], [do without counters even if PAPI is found])],
  [], [with_papi=check])

dnl Reports are the same everywhere if char and rounding are as on plain x86-64.
AC_COMPILE_IFELSE([AC_LANG_SOURCE([
#if !defined __x86_64__ || defined __FMA__
#error
#endif
int unused;])], [], [AC_SUBST([portable_flags], ['-fsigned-char -ffp-contract=off'])])

dnl Every missing library is reported at once, by its Debian and its Fedora package.
missing=
AC_DEFUN([TV_MISSING], [missing="$missing
  $1 (Debian, Ubuntu: $2; Fedora, RHEL: $3)"])

PKG_CHECK_MODULES([CURSES], [ncursesw], [], [TV_MISSING([ncursesw], [libncurses-dev], [ncurses-devel])])
PKG_CHECK_MODULES([XML], [libxml-2.0], [], [TV_MISSING([libxml2], [libxml2-dev], [libxml2-devel])])
PKG_CHECK_MODULES([ZSTD], [libzstd >= 1.4], [], [TV_MISSING([zstd], [libzstd-dev], [libzstd-devel])])
PKG_CHECK_MODULES([ZLIB], [zlib], [], [TV_MISSING([zlib], [zlib1g-dev], [zlib-devel])])
PKG_CHECK_MODULES([ELF], [libelf], [], [TV_MISSING([libelf], [libelf-dev], [elfutils-libelf-devel])])
AC_CHECK_DECL([XXH3_64bits_withSeed], [],
  [TV_MISSING([xxHash 0.8], [libxxhash-dev], [xxhash-devel])], [#include <xxhash.h>])

PKG_CHECK_MODULES([DWARF], [libdwarf], [], [
  AC_CHECK_LIB([dwarf], [dwarf_finish], [DWARF_LIBS=-ldwarf],
    [TV_MISSING([libdwarf], [libdwarf-dev], [libdwarf-devel])])])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $DWARF_CFLAGS"
AC_CHECK_HEADERS([libdwarf.h libdwarf/libdwarf.h], [break])
CPPFLAGS=$saved_CPPFLAGS

AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeInstruction], [:],
  [TV_MISSING([Zydis 4], [libzydis-dev], [zydis-devel])])
AC_CHECK_LIB([iberty], [cplus_demangle], [:],
  [TV_MISSING([libiberty], [libiberty-dev], [binutils-devel])])
AC_CHECK_HEADERS([libiberty/demangle.h demangle.h], [break])

dnl TV_LIBRARY_PATH(VARIABLE, FILE, LINK FLAGS): where the linker finds FILE, by its run-time name.
dnl These libraries are loaded with dlopen, so nothing else records where they are.
AC_DEFUN([TV_LIBRARY_PATH], [
  tv_path=`$CC -print-file-name=$2`
  for tv_flag in $LDFLAGS $3; do
    tv_folder=`echo "x$tv_flag" | sed -n 's/^x-L//p'`
    test -n "$tv_folder" && test -f "$tv_folder/$2" && tv_path=$tv_folder/$2
  done
  tv_soname=`LC_ALL=C objdump -p "$tv_path" 2>/dev/null | sed -n 's/^ *SONAME *//p'`
  $1=
  AS_IF([test -n "$tv_soname"], [
    tv_folder=`dirname "$tv_path"`
    $1=`cd "$tv_folder" && pwd -P`/$tv_soname])])

have_papi=no
have_static=no
static_libs=
AS_IF([test "$enable_measure" = yes], [
  AC_CHECK_DECL([__x86_64__], [],
    [AC_MSG_ERROR([measure runs on x86-64 only; use --disable-measure to build the other commands])])
  PKG_CHECK_MODULES([UNWIND], [libunwind-generic], [], [:])
  TV_LIBRARY_PATH([unwind_path], [libunwind-x86_64.so], [$UNWIND_LIBS])
  AS_IF([test -z "$unwind_path"], [TV_MISSING([libunwind], [libunwind-dev], [libunwind-devel])])
  AC_DEFINE_UNQUOTED([UNWIND_LIBRARY], ["$unwind_path"], [libunwind's remote interface.])
  dnl For statically linked programs. libunwind may have been built to need liblzma.
  for tv_name in unwind-x86_64 unwind lzma; do
    tv_path=`dirname "$unwind_path"`/lib$tv_name.a
    test -f "$tv_path" || tv_path=`$CC -print-file-name=lib$tv_name.a`
    AS_IF([test -f "$tv_path"], [static_libs="$static_libs $tv_path"; have_static=yes],
      [test $tv_name != lzma], [static_libs=; have_static=no; break])
  done
  AS_IF([test "$with_papi" != no], [
    PKG_CHECK_MODULES([PAPI], [papi], [], [:])
    TV_LIBRARY_PATH([papi_path], [libpapi.so], [$PAPI_LIBS])
    AS_IF([test -n "$papi_path"], [
      have_papi=yes
      AC_DEFINE_UNQUOTED([PAPI_LIBRARY], ["$papi_path"], [The PAPI library.])],
      [test "$with_papi" = yes], [TV_MISSING([PAPI], [libpapi-dev], [papi-devel])])])])

AC_ARG_WITH([cuda], [AS_HELP_STRING([--with-cuda=DIR],
  [where CUDA's toolkit is (default: CUDA_HOME, beside nvcc, or /usr/local/cuda)])], [], [with_cuda=check])
cupti_path=
cuda_home=
CUPTI_CFLAGS=
AS_IF([test "$enable_measure" = yes && test "$with_cuda" != no], [
  tv_nvcc=`command -v nvcc`
  AS_CASE([$with_cuda], [yes|check], [tv_homes="$CUDA_HOME ${tv_nvcc%/bin/nvcc} /usr/local/cuda /usr"],
    [tv_homes=$with_cuda])
  AC_MSG_CHECKING([for CUPTI])
  saved_CPPFLAGS=$CPPFLAGS
  for tv_home in $tv_homes; do
    tv_flags=
    for tv_folder in "$tv_home/include" "$tv_home/extras/CUPTI/include"; do
      test -d "$tv_folder" && test "$tv_folder" != /usr/include && tv_flags="$tv_flags -I$tv_folder"
    done
    CPPFLAGS="$saved_CPPFLAGS $tv_flags"
    AC_COMPILE_IFELSE([AC_LANG_PROGRAM([#include <cupti.h>],
      [CUpti_ActivityKernel5 kernel; (void)kernel; cuptiActivityRegisterTimestampCallback(0);])], [
      TV_LIBRARY_PATH([cupti_path], [libcupti.so],
        [-L$tv_home/lib -L$tv_home/lib64 -L$tv_home/extras/CUPTI/lib64])])
    AS_IF([test -n "$cupti_path"], [CUPTI_CFLAGS=$tv_flags; cuda_home=$tv_home; break])
  done
  CPPFLAGS=$saved_CPPFLAGS
  AC_MSG_RESULT([${cupti_path:-no}])
  AS_IF([test -z "$cupti_path" && test "$with_cuda" != check],
    [AC_MSG_ERROR([no CUPTI of CUDA 11.6 or later is in: $tv_homes])])])
AC_DEFINE_UNQUOTED([CUPTI_LIBRARY], ["$cupti_path"], [The CUPTI library, or nothing.])

AC_ARG_WITH([mpicc], [AS_HELP_STRING([--with-mpicc='WRAPPER...'],
  [compiler wrappers of further MPI libraries to measure; Open MPI and MPICH's kin need none])])
mpi_adapters=
mpi_names=
test "$with_mpicc" = yes && with_mpicc=mpicc
test "$with_mpicc" = no && with_mpicc=
for tv_wrapper in $with_mpicc; do
  AC_MSG_CHECKING([which MPI library $tv_wrapper links])
  tv_soname=
  AS_IF([$tv_wrapper -shared -fPIC -I"$srcdir" -o conftest.so "$srcdir/measure/mpi/adapter.c" >&AS_MESSAGE_LOG_FD 2>&1], [
    for tv_path in `ldd ./conftest.so | sed -n 's/.*=> \(.*\) (.*/\1/p'`; do
      nm -D --defined-only "$tv_path" 2>/dev/null | grep -qw PMPI_Type_size_x || continue
      tv_soname=`LC_ALL=C objdump -p "$tv_path" | sed -n 's/^ *SONAME *//p'`
      break
    done])
  rm -f conftest.so
  AS_IF([test -z "$tv_soname"],
    [AC_MSG_ERROR([$tv_wrapper does not link with a shared library of MPI 3 or later; see config.log])])
  AC_MSG_RESULT([$tv_soname])
  AS_CASE([" $mpi_adapters"], [*" $tv_soname="*], [], [
    mpi_adapters="$mpi_adapters $tv_soname=$tv_wrapper"
    mpi_names="$mpi_names, $tv_soname"])
done

AS_IF([test -n "$missing"], [AC_MSG_ERROR([these libraries are missing:$missing
On Debian and Ubuntu, scripts/packages installs them.])])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AC_ARG_VAR([PYTHON], [a Python 3 that has pytest, for make check and make bench])
AC_MSG_CHECKING([for a Python with pytest])
have_pytest=no
for tv_python in "$PYTHON" /usr/bin/python3 python3; do
  AS_IF([test -n "$tv_python" && "$tv_python" -c 'import pytest' 2>/dev/null],
    [have_pytest=yes; PYTHON=$tv_python; break])
done
: "${PYTHON:=python3}"
AC_MSG_RESULT([$have_pytest])

dnl The commands name one another in messages, so they must know their installed names.
tv_transform=`echo "$program_transform_name" | sed 's/[[$]][[$]]/$/g'`
m4_foreach_w([tv_name], [measure struct db tview], [
  tv_installed=`echo tv_name | sed "$tv_transform"`
  AS_CASE([$tv_installed], [''|*[[!A-Za-z0-9._+-]]*],
    [AC_MSG_ERROR([a command cannot be named '$tv_installed'; use letters, digits and . _ + -])])
  AC_SUBST([name_]tv_name, [$tv_installed])
  AC_DEFINE_UNQUOTED([NAME_]m4_toupper(tv_name), ["$tv_installed"], [The installed name of ]tv_name[.])])

AC_SUBST([enable_measure])
AC_SUBST([enable_werror])
AC_SUBST([enable_sanitizers])
AC_SUBST([enable_fuzzers])
AC_SUBST([have_papi])
AC_SUBST([have_cmocka])
AC_SUBST([cuda_home])
AC_SUBST([CUPTI_CFLAGS])
AC_SUBST([mpi_adapters])
AC_SUBST([static_libs])
dnl config.status would break on a quote or an ampersand in this, and no abs_ variable is used.
ac_pwd=.
AC_CONFIG_FILES([Makefile])
AC_OUTPUT

have_mpi=no
test "$enable_measure" = yes && have_mpi="Open MPI, MPICH and its kin$mpi_names"
cat <<SUMMARY

$PACKAGE_STRING will be installed in $prefix
  measure                       $enable_measure
  hardware counters (PAPI)      $have_papi
  MPI libraries                 $have_mpi
  OpenMP                        $enable_measure
  CUDA (CUPTI)                  ${cuda_home:-no}
  statically linked programs    $have_static
  unit tests (cmocka)           $have_cmocka
  end-to-end tests (pytest)     $have_pytest
SUMMARY
