/* calls CALL PATH...: writes each file's own path into it, having created it by that call. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { CREATE = O_WRONLY | O_CREAT, UNTOUCHED_ERRNO = EDOM };

static const char *call;

static int is(const char *name) {
    return strcmp(call, name) == 0;
}

static int of_stream(FILE *stream) {
    return stream ? fileno(stream) : -1;
}

static int in_its_directory(const char *path) {
    char *copy = strdup(path);
    int directory = open(dirname(copy), O_PATH);
    free(copy);
    int file = (is("openat") ? openat : openat64)(directory, strrchr(path, '/') + 1, CREATE, 0640);
    close(directory);
    return file;
}

static int create(const char *path) {
    if (is("open") || is("threads") || is("without-stderr"))
        return open(path, CREATE | O_TRUNC, 0640);
    if (is("open64"))
        return open64(path, CREATE, 0640);
    if (is("exclusive"))
        return open(path, CREATE | O_EXCL, 0640);
    if (is("read-only-mode"))
        return open(path, CREATE, 0440);
    if (is("own-layout"))
        return open(path, CREATE | O_NOCTTY | FASYNC, 0640);
    if (is("openat") || is("openat64"))
        return in_its_directory(path);
    if (is("creat") || is("creat64"))
        return (is("creat") ? creat : creat64)(path, 0640);
    if (is("fopen64"))
        return of_stream(fopen64(path, "w"));
    if (is("freopen") || is("freopen64"))
        return of_stream((is("freopen") ? freopen : freopen64)(path, "w", stdout));
    if (strncmp(call, "fopen-", 6) == 0)
        return of_stream(fopen(path, call + 6));
    errx(2, "unknown call %s", call);
}

static void *write_file(void *path) {
    errno = UNTOUCHED_ERRNO;
    int file = create(path);
    if (file < 0 || write(file, path, strlen(path)) < 0)
        err(1, "%s", (char *)path);
    if (errno != UNTOUCHED_ERRNO && !strchr(call, 'f'))
        errx(1, "errno became %d", errno);
    return NULL;
}

int main(int count, char **words) {
    pthread_t threads[count];
    call = words[1];
    umask(027);
    if (is("without-stderr"))
        close(STDERR_FILENO);
    for (int i = 2; i < count; i++)
        if (is("threads"))
            pthread_create(&threads[i], NULL, write_file, words[i]);
        else
            write_file(words[i]);
    for (int i = 2; i < count && is("threads"); i++)
        pthread_join(threads[i], NULL);
    return 0;
}
