#include <strings.h>

struct test {
    const char *api;
};

int drops_fsync(const struct test *test) {
    return (strcasecmp(test->api, "POSIX") != 0) && (strcasecmp(test->api, "MMAP") != 0) &&
           (strcasecmp(test->api, "RADOS") != 0);
}
