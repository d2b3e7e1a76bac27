/* The calls of the C library that create a file. Each has a twin for large files. */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "next.h"
#include "watch.h"

enum { STREAM_MODE_BYTES = 64 };

static int placed(int directory, const char *path, int flags, mode_t mode) {
    return flags & O_CREAT ? watch_create(&(creation){directory, path, flags, mode}) : -1;
}

#define MODE_AFTER(flags)                                                                          \
    ({                                                                                             \
        va_list rest;                                                                              \
        va_start(rest, flags);                                                                     \
        bool is_given = flags & O_CREAT || (flags & O_TMPFILE) == O_TMPFILE;                       \
        mode_t given = is_given ? va_arg(rest, mode_t) : 0;                                        \
        va_end(rest);                                                                              \
        given;                                                                                     \
    })

/* A stream opens its file by a private call. So the file is made first, and the mode that is
 * returned lacks the "x" that would then refuse it. */
static const char *prepare_stream(const char *path, const char *mode, char *relaxed) {
    if (!path || (*mode != 'w' && *mode != 'a') || strlen(mode) >= STREAM_MODE_BYTES)
        return mode;
    size_t letters = strcspn(mode, ","), exclusive = strcspn(mode, "x");
    int flags = O_WRONLY | O_CREAT | O_CLOEXEC | (exclusive < letters ? O_EXCL : 0);
    int descriptor = placed(AT_FDCWD, path, flags, 0666);
    if (descriptor < 0)
        return mode;
    struct stat status;
    bool can_reopen = fstat(descriptor, &status) == 0 && (status.st_mode & 0600) == 0600;
    close(descriptor);
    if (!can_reopen) {
        unlink(path);
        return mode;
    }
    strcpy(relaxed, mode);
    if (exclusive < letters)
        relaxed[exclusive] = 'b';
    return relaxed;
}

#define INTERCEPT(suffix, large_file)                                                              \
    HIDES(open##suffix)                                                                            \
    HIDES(openat##suffix)                                                                          \
    HIDES(creat##suffix)                                                                           \
    HIDES(fopen##suffix)                                                                           \
    HIDES(freopen##suffix)                                                                         \
    EXPORTED int open##suffix(const char *path, int flags, ...) {                                  \
        mode_t mode = MODE_AFTER(flags);                                                           \
        int descriptor = placed(AT_FDCWD, path, flags | large_file, mode);                         \
        return descriptor >= 0 ? descriptor : NEXT(open##suffix)(path, flags, mode);               \
    }                                                                                              \
    EXPORTED int openat##suffix(int directory, const char *path, int flags, ...) {                 \
        mode_t mode = MODE_AFTER(flags);                                                           \
        int descriptor = placed(directory, path, flags | large_file, mode);                        \
        return descriptor >= 0 ? descriptor : NEXT(openat##suffix)(directory, path, flags, mode);  \
    }                                                                                              \
    EXPORTED int creat##suffix(const char *path, mode_t mode) {                                    \
        int descriptor = placed(AT_FDCWD, path, O_CREAT | O_WRONLY | O_TRUNC | large_file, mode);  \
        return descriptor >= 0 ? descriptor : NEXT(creat##suffix)(path, mode);                     \
    }                                                                                              \
    EXPORTED FILE *fopen##suffix(const char *path, const char *mode) {                             \
        char relaxed[STREAM_MODE_BYTES];                                                           \
        return NEXT(fopen##suffix)(path, prepare_stream(path, mode, relaxed));                     \
    }                                                                                              \
    EXPORTED FILE *freopen##suffix(const char *path, const char *mode, FILE *stream) {             \
        char relaxed[STREAM_MODE_BYTES];                                                           \
        return NEXT(freopen##suffix)(path, prepare_stream(path, mode, relaxed), stream);           \
    }

INTERCEPT(, 0)
INTERCEPT(64, O_LARGEFILE)
