extraSOURCES = aiori.c aiori-DUMMY.c

bin_PROGRAMS = ior
ior_SOURCES = ior.c engine.c $(extraSOURCES)
ior_CPPFLAGS = -D_GNU_SOURCE
ior_LDADD = -lm
