/* Run with the placement library preloaded: times opens through it and past it, in turn.
 * placement_open WATCHED ELSEWHERE PAIRS prints "case, nanoseconds past it, through it". */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { CALLS = 2000, CREATE = O_WRONLY | O_CREAT };

typedef int open_at(int, const char *, int, ...);

static double nanoseconds_each(open_at *call, int directory, const char *path, int flags) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < CALLS; i++)
        if (close(call(directory, path, flags, 0644)))
            err(1, "%s", path);
    clock_gettime(CLOCK_MONOTONIC, &end);
    return ((end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec)) / CALLS;
}

int main(int count, char **words) {
    open_at *calls[] = {dlsym(dlopen("libc.so.6", RTLD_LAZY), "openat"), openat};
    char *watched, *elsewhere;
    if (count != 4 || calls[0] == calls[1] || chdir(words[2]) ||
        asprintf(&watched, "%s/file", words[1]) < 0 ||
        asprintf(&elsewhere, "%s/file", words[2]) < 0)
        errx(2, "give two folders and a count, and preload the library");
    const struct {
        const char *name;
        int directory;
        const char *path;
        int flags;
    } cases[] = {
        {"O_CREAT elsewhere, absolute path", AT_FDCWD, elsewhere, CREATE},
        {"O_CREAT elsewhere, relative path", AT_FDCWD, "file", CREATE},
        {"O_CREAT elsewhere, by descriptor", open(".", O_PATH), "file", CREATE},
        {"O_CREAT, a watched file that exists", AT_FDCWD, watched, CREATE},
        {"no O_CREAT", AT_FDCWD, watched, O_RDONLY},
    };
    close(calls[0](AT_FDCWD, watched, CREATE, 0644));
    for (int pair = 0; pair < atoi(words[3]); pair++)
        for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
            double times[2];
            for (int turn = 0, arm = pair % 2; turn < 2; turn++, arm = !arm)
                times[arm] =
                    nanoseconds_each(calls[arm], cases[i].directory, cases[i].path, cases[i].flags);
            printf("%s\t%f\t%f\n", cases[i].name, times[0], times[1]);
        }
    return 0;
}
