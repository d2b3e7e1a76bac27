/* Fortran bindings that call PMPI directly, and so would bypass the C functions: all of Open MPI's,
 * and those of MPICH's mpi_f08 that take no buffer. In mpi_f08 the error argument is optional. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void give(MPI_Fint *error, int value) {
    if (error)
        *error = value;
}

static char *c_string(const char *text, size_t length) {
    while (length && text[length - 1] == ' ')
        length--;
    for (; length && *text == ' '; length--)
        text++;
    return strndup(text, length);
}

static void file_open(MPI_Fint *comm, const char *name, MPI_Fint *amode, MPI_Fint *info,
                      MPI_Fint *file, MPI_Fint *error, size_t name_length) {
    char *path = c_string(name, (unsigned)name_length);
    MPI_File handle;
    int result = MPI_File_open(MPI_Comm_f2c(*comm), path, *amode, MPI_Info_f2c(*info), &handle);
    *file = MPI_File_c2f(result == MPI_SUCCESS ? handle : MPI_FILE_NULL);
    free(path);
    give(error, result);
}

static void file_close(MPI_Fint *file, MPI_Fint *error) {
    MPI_File handle = MPI_File_f2c(*file);
    give(error, MPI_File_close(&handle));
    *file = MPI_File_c2f(handle);
}

static void file_sync(MPI_Fint *file, MPI_Fint *error) {
    give(error, MPI_File_sync(MPI_File_f2c(*file)));
}

static void file_set_view(MPI_Fint *file, MPI_Offset *displacement, MPI_Fint *etype,
                          MPI_Fint *filetype, const char *name, MPI_Fint *info, MPI_Fint *error,
                          size_t name_length) {
    char *representation = c_string(name, (unsigned)name_length);
    give(error, MPI_File_set_view(MPI_File_f2c(*file), *displacement, MPI_Type_f2c(*etype),
                                  MPI_Type_f2c(*filetype), representation, MPI_Info_f2c(*info)));
    free(representation);
}

#define ALIAS(name, function)                                                                      \
    extern __typeof__(function) name __attribute__((alias(#function), visibility("default")));

#ifndef OPEN_MPI
#define EXPORT(function, CAPITALS) ALIAS(mpi_##function##_f08_, function)
#else
#define EXPORT(function, CAPITALS)                                                                 \
    ALIAS(mpi_##function##_f08_, function)                                                         \
    ALIAS(mpi_##function, function)                                                                \
    ALIAS(mpi_##function##_, function)                                                             \
    ALIAS(mpi_##function##__, function)                                                            \
    ALIAS(MPI_##CAPITALS, function)

/* Fortran's MPI_BOTTOM is the address of this common block. */
extern int mpi_fortran_bottom_ __attribute__((weak));
extern int mpi_fortran_bottom __attribute__((weak));

static void *c_buffer(void *buffer) {
    return buffer == &mpi_fortran_bottom_ || buffer == &mpi_fortran_bottom ? MPI_BOTTOM : buffer;
}

static void finish(int result, MPI_Status *from, MPI_Fint *status, MPI_Fint *error) {
    if (status != MPI_F_STATUS_IGNORE)
        MPI_Status_c2f(from, status);
    give(error, result);
}

#define DEFINE_PAIR(verb)                                                                          \
    static void file_##verb##_all(MPI_Fint *file, void *buffer, MPI_Fint *count, MPI_Fint *type,   \
                                  MPI_Fint *status, MPI_Fint *error) {                             \
        MPI_Status done = {0};                                                                     \
        int result = MPI_File_##verb##_all(MPI_File_f2c(*file), c_buffer(buffer), *count,          \
                                           MPI_Type_f2c(*type), &done);                            \
        finish(result, &done, status, error);                                                      \
    }                                                                                              \
    static void file_##verb##_at_all(MPI_Fint *file, MPI_Offset *offset, void *buffer,             \
                                     MPI_Fint *count, MPI_Fint *type, MPI_Fint *status,            \
                                     MPI_Fint *error) {                                            \
        MPI_Status done = {0};                                                                     \
        int result = MPI_File_##verb##_at_all(MPI_File_f2c(*file), *offset, c_buffer(buffer),      \
                                              *count, MPI_Type_f2c(*type), &done);                 \
        finish(result, &done, status, error);                                                      \
    }

DEFINE_PAIR(write)
DEFINE_PAIR(read)

EXPORT(file_write_all, FILE_WRITE_ALL)
EXPORT(file_write_at_all, FILE_WRITE_AT_ALL)
EXPORT(file_read_all, FILE_READ_ALL)
EXPORT(file_read_at_all, FILE_READ_AT_ALL)
#endif

EXPORT(file_open, FILE_OPEN)
EXPORT(file_close, FILE_CLOSE)
EXPORT(file_sync, FILE_SYNC)
EXPORT(file_set_view, FILE_SET_VIEW)
