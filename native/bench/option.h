/* Options as data, in the form that IOR 3.3 asks of a backend. */
#ifndef IORIG_OPTION_H
#define IORIG_OPTION_H

#include <stddef.h>

/* An OPTION_OPTIONAL_ARGUMENT may be left out, but takes a value when it is given. */
typedef enum { OPTION_FLAG, OPTION_OPTIONAL_ARGUMENT } option_value_type;

typedef struct {
    char shortVar;
    char *longVar;
    char *help;
    option_value_type arg;
    char type; /* 'd' int, 'l' long long, 's' string */
    void *variable;
} option_help;

#define LAST_OPTION ((option_help){0, NULL, NULL, OPTION_FLAG, 0, NULL})

#endif
