/* The store: each name holds a stack of references, and each buffer has many readers or one
 * writer. Buffers are recycled, so a repeated exchange allocates nothing. */
#include <stdio.h>

#include "standin.h"

enum { BUCKETS = 32 };

static descriptor *buckets[BUCKETS];
static buffer *unused_buffers;

/* Where the name is, or would be added. Names are few, so their first letter spreads them. */
static descriptor **place_of(const char *name) {
    descriptor **place = &buckets[(unsigned char)name[0] % BUCKETS];
    while (*place != NULL && strcmp((*place)->name, name) != 0)
        place = &(*place)->next;
    return place;
}

descriptor *find_descriptor(const char *name) {
    return *place_of(name);
}

descriptor *descriptor_of(const char *name) {
    descriptor **place = place_of(name);
    if (*place == NULL) {
        *place = context_allocate(sizeof **place);
        (*place)->name = context_string(name, strlen(name));
    }
    return *place;
}

/* The caller holds its one reference. */
static buffer *new_buffer(void *data, const datatype *type, size_t bytes, PDI_inout_t offered) {
    buffer *fresh = unused_buffers ? unused_buffers : context_allocate(sizeof *fresh);
    unused_buffers = fresh->next_unused;
    *fresh = (buffer){.data = data,
                      .type = type,
                      .bytes = bytes,
                      .references = 1,
                      .read_locks = !(offered & PDI_OUT),
                      .write_locks = !(offered & PDI_IN)};
    return fresh;
}

/* As in PDI, memory that was not reclaimed is freed with its last reference. */
static void drop(buffer *target) {
    if (--target->references > 0)
        return;
    if (target->data != NULL && target->data != &target->small_copy)
        free(target->data);
    target->next_unused = unused_buffers;
    unused_buffers = target;
}

static void change_locks(reference holder, int change) {
    if (holder.held != PDI_NONE)
        holder.target->write_locks += change;
    if (holder.held & PDI_OUT)
        holder.target->read_locks += change;
}

static void push(descriptor *entry, buffer *target, PDI_inout_t held) {
    reference holder = {target, held};
    target->references++;
    change_locks(holder, 1);
    entry->stack[entry->depth++] = holder;
}

/* The reference passes to the caller. */
static buffer *pop(descriptor *entry) {
    reference holder = entry->stack[--entry->depth];
    change_locks(holder, -1);
    return holder.target;
}

static void keep_as_metadata(descriptor *entry, buffer *kept) {
    drop(pop(entry));
    push(entry, kept, PDI_IN);
}

void make_metadata(descriptor *entry) {
    buffer *nothing_yet = new_buffer(NULL, &entry->type, 0, PDI_NONE);
    entry->is_metadata = true;
    push(entry, nothing_yet, PDI_IN);
    drop(nothing_yet);
}

PDI_status_t current_buffer(const descriptor *entry, buffer **current) {
    if (entry->depth == 0)
        return refuse(PDI_ERR_VALUE, "`%s' is not shared", entry->name);
    *current = entry->stack[entry->depth - 1].target;
    return PDI_OK;
}

PDI_status_t push_reference(descriptor *entry, buffer *target, PDI_inout_t wanted) {
    if (entry->is_metadata && target->read_locks > 0)
        return refuse(PDI_ERR_RIGHT, "the metadata `%s' must be shared, and readable", entry->name);
    if ((wanted & PDI_IN) && target->read_locks > 0)
        return refuse(PDI_ERR_RIGHT, "no right to read `%s'", entry->name);
    if ((wanted & PDI_OUT) && target->write_locks > 0)
        return refuse(PDI_ERR_RIGHT, "no right to write `%s'", entry->name);
    if (entry->depth == MAX_REFERENCES)
        return refuse(
            PDI_ERR_IMPL,
            "`%s' is held %d times over: is a release missing, or does it trigger itself?",
            entry->name, MAX_REFERENCES);

    int depth_before = entry->depth;
    push(entry, target, wanted);
    PDI_status_t status = entry->on_data ? run_calls(entry->on_data) : PDI_OK;
    while (status != PDI_OK && entry->depth > depth_before)
        drop(pop(entry));
    return status;
}

static PDI_status_t size_of(const descriptor *entry, size_t *bytes) {
    int64_t length = 1;
    if (entry->type.length != NULL)
        TRY(evaluate(entry->type.length, &length));
    if (length < 0 || __builtin_mul_overflow(length, entry->type.element_size, bytes))
        return refuse(PDI_ERR_VALUE, "`%s' cannot have %lld elements", entry->name,
                      (long long)length);
    return PDI_OK;
}

PDI_status_t share(descriptor *entry, void *data, PDI_inout_t offered) {
    size_t bytes = 0;
    TRY(size_of(entry, &bytes));
    if (data == NULL && bytes > 0)
        return refuse(PDI_ERR_TYPE, "`%s' has %zu bytes but a null pointer", entry->name, bytes);
    buffer *shared = new_buffer(data, &entry->type, bytes, offered);
    PDI_status_t status = push_reference(entry, shared, PDI_NONE);
    if (status != PDI_OK)
        shared->data = NULL;
    drop(shared);
    return status;
}

PDI_status_t share_integer(descriptor *entry, int64_t value) {
    static const datatype integer = {
        .element_size = sizeof value, .is_integer = true, .is_signed = true};
    buffer *temporary = new_buffer(NULL, &integer, sizeof value, PDI_OUT);
    temporary->small_copy = value;
    temporary->data = &temporary->small_copy;
    PDI_status_t status = push_reference(entry, temporary, PDI_NONE);
    drop(temporary);
    return status;
}

static bool is_shared(const descriptor *entry) {
    return entry->depth > (entry->is_metadata ? 1 : 0);
}

PDI_status_t release(descriptor *entry) {
    if (!is_shared(entry))
        return refuse(PDI_ERR_STATE, "cannot release `%s', which is not shared", entry->name);
    buffer *released = pop(entry);
    if (entry->is_metadata && !is_shared(entry))
        keep_as_metadata(entry, released);
    drop(released);
    return PDI_OK;
}

static buffer *copy_of(const buffer *original) {
    buffer *copy = new_buffer(NULL, original->type, original->bytes, PDI_OUT);
    copy->data = copy->bytes > sizeof copy->small_copy ? malloc(copy->bytes) : &copy->small_copy;
    if (copy->data == NULL || (original->data == NULL && copy->bytes > 0))
        copy->read_locks++;
    else if (copy->bytes > 0)
        memcpy(copy->data, original->data, copy->bytes);
    return copy;
}

static void keep_copy(descriptor *entry, const buffer *original) {
    buffer *kept = entry->stack[0].target;
    /* The usual case, a scalar whose last copy nobody else holds, needs no new buffer. */
    if (kept->references == 1 && kept->data == &kept->small_copy && original->data != NULL &&
        original->bytes == kept->bytes && original->type == kept->type) {
        memcpy(kept->data, original->data, kept->bytes);
        return;
    }
    buffer *copy = copy_of(original);
    keep_as_metadata(entry, copy);
    drop(copy);
}

PDI_status_t reclaim(descriptor *entry) {
    if (!is_shared(entry))
        return refuse(PDI_ERR_STATE, "cannot reclaim `%s', which is not shared", entry->name);
    buffer *reclaimed = pop(entry);
    if (entry->is_metadata && !is_shared(entry))
        keep_copy(entry, reclaimed);
    /* Whatever still refers to it can neither read nor write from now on. */
    reclaimed->data = NULL;
    reclaimed->read_locks++;
    reclaimed->write_locks++;
    drop(reclaimed);
    return PDI_OK;
}

static void empty_stack(descriptor *entry) {
    if (is_shared(entry))
        fprintf(stderr, "PDI stand-in: `%s' is still shared at the end\n", entry->name);
    while (entry->depth > 0) {
        /* A forgotten share may point anywhere, so it is left alone. */
        if (is_shared(entry))
            entry->stack[entry->depth - 1].target->data = NULL;
        drop(pop(entry));
    }
}

void empty_store(void) {
    for (int i = 0; i < BUCKETS; i++)
        for (; buckets[i] != NULL; buckets[i] = buckets[i]->next)
            empty_stack(buckets[i]);
    unused_buffers = NULL;
}
