/* Holds each fsync until four have begun, so a program that syncs its files in turn never ends. */
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

static atomic_int begun;

int fsync(int descriptor) {
    if (++begun == 4)
        fputs("four syncs have met\n", stderr);
    while (begun < 4)
        usleep(1000);
    return (int)syscall(SYS_fsync, descriptor);
}
