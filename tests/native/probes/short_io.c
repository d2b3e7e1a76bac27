/* Preloaded. On files of mode 0606, reads and writes are short and every third is interrupted. */
#define _GNU_SOURCE
#undef _FORTIFY_SOURCE
#include <errno.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_BYTES = 1000, MARK = 0606 };

static ssize_t hinder(long call, int descriptor, const void *bytes, size_t length) {
    static int calls;
    struct stat file;
    if (fstat(descriptor, &file) != 0 || file.st_mode != (S_IFREG | MARK))
        return syscall(call, descriptor, bytes, length);
    if (++calls % 3 == 0) {
        errno = EINTR;
        return -1;
    }
    return syscall(call, descriptor, bytes, length < MOST_BYTES ? length : MOST_BYTES);
}

ssize_t read(int descriptor, void *bytes, size_t length) {
    return hinder(SYS_read, descriptor, bytes, length);
}

ssize_t write(int descriptor, const void *bytes, size_t length) {
    return hinder(SYS_write, descriptor, bytes, length);
}
