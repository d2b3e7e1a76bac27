/* awkward CASE PATH: creates the file at a moment that is hard on a preloaded library. */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CREATE = O_WRONLY | O_CREAT, FORKS = 50, PATIENCE_SECONDS = 60 };

static const char *path;
static atomic_bool is_over;

static void *create(void *unused) {
    FILE *stream = fopen(path, "w");
    assert(stream && fclose(stream) == 0);
    return NULL;
}

static void *churn(void *unused) {
    while (!is_over) {
        create(NULL);
        unlink(path);
    }
    return NULL;
}

static void on_a_small_stack(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    assert(pthread_create(&thread, &attributes, create, NULL) == 0);
    pthread_join(thread, NULL);
}

static void in_forks_beside_a_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, churn, NULL);
    for (int i = 0, status; i < FORKS; i++) {
        if (fork() == 0) {
            alarm(PATIENCE_SECONDS);
            _exit(unlink(path) > 0 || open(path, CREATE, 0600) < 0);
        }
        assert(wait(&status) > 0 && status == 0);
    }
    is_over = 1;
    pthread_join(thread, NULL);
    create(NULL);
}

static void before_dlerror(void) {
    assert(!dlopen("absent.so", RTLD_NOW));
    create(NULL);
    assert(dlerror());
}

int main(int count, char **words) {
    path = words[2];
    if (strcmp(words[1], "small-stack") == 0)
        on_a_small_stack();
    else if (strcmp(words[1], "forks") == 0)
        in_forks_beside_a_thread();
    else
        before_dlerror();
}
