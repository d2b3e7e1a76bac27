/* The system calls of iorig-mdbench in bare loops, on names that are made beforehand.
 *   metadata_loop DIRECTORY FILES BYTES    prints four rates: create, stat, read, remove */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

#define TIME(calls)                                                                                \
    do {                                                                                           \
        double start = now();                                                                      \
        for (int i = 0; i < files; i++) {                                                          \
            calls;                                                                                 \
        }                                                                                          \
        printf("%f\n", files / (now() - start));                                                   \
    } while (0)

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int files = atoi(argv[2]), bytes = atoi(argv[3]), failed = 0, file;
    char *buffer = calloc(1, (size_t)bytes + 1), (*names)[96] = calloc((size_t)files, 96);
    for (int i = 0; i < files; i++)
        snprintf(names[i], sizeof *names, "%s/file.mdtest.0.%d", argv[1], i);
    struct stat status;

    TIME(file = open(names[i], O_CREAT | O_RDWR, 0664);
         failed |= bytes && (lseek(file, 0, SEEK_SET) || write(file, buffer, bytes) != bytes);
         failed |= close(file));
    TIME(failed |= stat(names[i], &status));
    TIME(file = open(names[i], O_RDWR);
         failed |= bytes && (lseek(file, 0, SEEK_SET) || read(file, buffer, bytes) != bytes);
         failed |= close(file));
    TIME(failed |= unlink(names[i]));
    return failed != 0;
}
