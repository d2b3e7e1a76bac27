AC_INIT([ior-stand-in], [0])
AM_INIT_AUTOMAKE([foreign])
AC_PROG_CC
AC_CONFIG_FILES([Makefile src/Makefile src/test/Makefile])
AC_OUTPUT
