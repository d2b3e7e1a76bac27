/* Preloaded. At each transfer's lseek, prints how many allocations this thread has made. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

void *__libc_malloc(size_t bytes);
void *__libc_calloc(size_t count, size_t bytes);
void *__libc_realloc(void *memory, size_t bytes);

static _Thread_local long allocations __attribute__((tls_model("initial-exec")));

void *malloc(size_t bytes) {
    allocations++;
    return __libc_malloc(bytes);
}

void *calloc(size_t count, size_t bytes) {
    allocations++;
    return __libc_calloc(count, bytes);
}

void *realloc(void *memory, size_t bytes) {
    allocations++;
    return __libc_realloc(memory, bytes);
}

off64_t lseek64(int descriptor, off64_t offset, int whence) {
    char line[64];
    int length = snprintf(line, sizeof line, "allocations %ld\n", allocations);
    syscall(SYS_write, STDERR_FILENO, line, length);
    return syscall(SYS_lseek, descriptor, offset, whence);
}
