#include <stdio.h>

static const char *help;

static void describe_options(void) {
    char apiStr[1024];
    sprintf(apiStr, "API for I/O [%s]", "POSIX|PDI");
    help = apiStr;
}

static void ask_backend_version(void) {
    volatile char stack[4096];
    for (unsigned i = 0; i < sizeof stack; i++)
        stack[i] = 0;
}

int main(void) {
    describe_options();
    ask_backend_version();
    puts(help);
}
