extraSOURCES = aiori.c aiori-DUMMY.c
extraLDADD = -lm -lpnetcdf -lhdf5

SUBDIRS = . test

bin_PROGRAMS = ior
ior_SOURCES = ior.c engine.c $(extraSOURCES)
ior_CPPFLAGS = -D_GNU_SOURCE
ior_LDADD = $(extraLDADD)
