/* The user_code plugin: calls a function of the program, with aliases shared around the call. */
#include <dlfcn.h>

#include "standin.h"

typedef struct alias {
    descriptor *name;
    expression *value;
    struct alias *next;
} alias;

struct user_call {
    void (*function)(void);
    alias *aliases;
    PDI_status_t (*act)(const void *context); /* In place of the function. */
    const void *context;
    user_call *next;
};

static user_call *append(user_call **calls) {
    while (*calls != NULL)
        calls = &(*calls)->next;
    return *calls = context_allocate(sizeof **calls);
}

void add_action(user_call **calls, PDI_status_t (*act)(const void *context), const void *context) {
    *append(calls) = (user_call){.act = act, .context = context};
}

PDI_status_t add_call(user_call **calls, const char *function, user_call **added) {
    void *address = dlsym(RTLD_DEFAULT, function);
    if (address == NULL)
        return refuse(PDI_ERR_SYSTEM,
                      "no function `%s': it must not be static, and the program needs -rdynamic",
                      function);
    *added = append(calls);
    /* ISO C has no cast from an object pointer to a function pointer. */
    memcpy(&(*added)->function, &address, sizeof address);
    return PDI_OK;
}

PDI_status_t add_alias(user_call *call, const char *name, const char *value) {
    alias **last = &call->aliases;
    while (*last != NULL)
        last = &(*last)->next;
    *last = context_allocate(sizeof **last);
    (*last)->name = descriptor_of(name);
    return parse_expression(value, &(*last)->value);
}

/* A bare name lends its memory. Anything else is computed into a temporary. */
static PDI_status_t share_alias(const alias *item) {
    descriptor *original = bare_name(item->value);
    if (original != NULL) {
        buffer *memory = NULL;
        TRY(current_buffer(original, &memory));
        return push_reference(item->name, memory, PDI_NONE);
    }
    int64_t value = 0;
    TRY(evaluate(item->value, &value));
    return share_integer(item->name, value);
}

static PDI_status_t call_with(const user_call *call, const alias *remaining) {
    if (remaining == NULL) {
        call->function();
        return PDI_OK;
    }
    TRY(share_alias(remaining));
    PDI_status_t status = call_with(call, remaining->next);
    return first_error(status, release(remaining->name));
}

PDI_status_t run_calls(const user_call *calls) {
    for (const user_call *call = calls; call != NULL; call = call->next)
        TRY(call->act ? call->act(call->context) : call_with(call, call->aliases));
    return PDI_OK;
}
