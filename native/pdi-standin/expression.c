/* PDI's integer expressions: literals, $name, ${name}, $name[index], parentheses and operators. */
#include <ctype.h>
#include <errno.h>

#include "standin.h"

/* Loosest first. */
static const char *const precedence[] = {"|", "&", "=", "<>", "+-", "*/%"};
enum { LEVELS = sizeof precedence / sizeof *precedence, MAX_LENGTH = 1024 };

struct expression {
    char symbol; /* An operator, '$' for a name, or 0 for a literal. */
    int64_t literal;
    descriptor *name;
    expression *left, *right; /* A name's index is on the left. */
};

static expression *new_node(expression node) {
    return memcpy(context_allocate(sizeof node), &node, sizeof node);
}

/* Each parser advances the text, and returns NULL if it does not fit. */
static expression *parse_level(const char **text, int level);

/* Consumes the next symbol if it is one of those given. */
static char take(const char **text, const char *symbols) {
    *text += strspn(*text, " \t\n");
    return **text != '\0' && strchr(symbols, **text) ? *(*text)++ : '\0';
}

static expression *parse_name(const char **text) {
    bool braced = **text == '{';
    const char *start = *text += braced;
    if (!isalpha((unsigned char)*start) && *start != '_')
        return NULL;
    while (isalnum((unsigned char)**text) || **text == '_')
        ++*text;
    expression node = {.symbol = '$'};
    node.name = descriptor_of(context_string(start, (size_t)(*text - start)));
    if (take(text, "[") && (!(node.left = parse_level(text, 0)) || !take(text, "]")))
        return NULL;
    return braced && !take(text, "}") ? NULL : new_node(node);
}

static expression *parse_term(const char **text) {
    if (take(text, "$"))
        return parse_name(text);
    if (take(text, "(")) {
        expression *inner = parse_level(text, 0);
        return inner && take(text, ")") ? inner : NULL;
    }
    char *end;
    errno = 0;
    expression node = {.literal = strtoll(*text, &end, 0)};
    if (end == *text || errno != 0)
        return NULL;
    *text = end;
    return new_node(node);
}

static expression *parse_level(const char **text, int level) {
    if (level == LEVELS)
        return parse_term(text);
    expression *left = parse_level(text, level + 1);
    for (char symbol; left != NULL && (symbol = take(text, precedence[level]));) {
        expression node = {.symbol = symbol, .left = left, .right = parse_level(text, level + 1)};
        left = node.right ? new_node(node) : NULL;
    }
    return left;
}

PDI_status_t parse_expression(const char *text, expression **parsed) {
    if (strlen(text) > MAX_LENGTH)
        return refuse(PDI_ERR_IMPL, "an expression may have at most %d characters", MAX_LENGTH);
    const char *rest = text;
    *parsed = parse_level(&rest, 0);
    if (*parsed == NULL || *rest != '\0')
        return refuse(PDI_ERR_VALUE, "`%s' is neither an integer expression nor a $name", text);
    return PDI_OK;
}

expression *product_of(expression *left, expression *right) {
    return left ? new_node((expression){.symbol = '*', .left = left, .right = right}) : right;
}

descriptor *bare_name(const expression *tree) {
    return tree->symbol == '$' && tree->left == NULL ? tree->name : NULL;
}

static int64_t integer_at(const buffer *source, int64_t index) {
    switch (source->type->element_size) {
    case sizeof(int8_t):
        return source->type->is_signed ? ((const int8_t *)source->data)[index]
                                       : ((const uint8_t *)source->data)[index];
    case sizeof(int16_t):
        return ((const int16_t *)source->data)[index];
    case sizeof(int32_t):
        return ((const int32_t *)source->data)[index];
    default:
        return ((const int64_t *)source->data)[index];
    }
}

static PDI_status_t read_name(const expression *tree, int64_t *value) {
    const char *name = tree->name->name;
    buffer *source = NULL;
    int64_t index = 0;
    TRY(current_buffer(tree->name, &source));
    if (source->read_locks > 0)
        return refuse(PDI_ERR_RIGHT, "no right to read `%s': was it exposed first?", name);
    if (!source->type->is_integer || (source->type->length != NULL) != (tree->left != NULL))
        return refuse(PDI_ERR_VALUE, "`%s' is not declared as %s", name,
                      tree->left ? "an array of integers" : "an integer");
    if (tree->left != NULL)
        TRY(evaluate(tree->left, &index));
    if (index < 0 || (size_t)index >= source->bytes / source->type->element_size)
        return refuse(PDI_ERR_VALUE, "`%s' has no element %lld", name, (long long)index);
    *value = integer_at(source, index);
    return PDI_OK;
}

/* Returns false if the result does not exist. */
static bool apply(char symbol, int64_t left, int64_t right, int64_t *value) {
    switch (symbol) {
    case '+':
        return !__builtin_add_overflow(left, right, value);
    case '-':
        return !__builtin_sub_overflow(left, right, value);
    case '*':
        return !__builtin_mul_overflow(left, right, value);
    case '/':
    case '%':
        if (right == 0 || (left == INT64_MIN && right == -1))
            return false;
        *value = symbol == '/' ? left / right : left % right;
        return true;
    case '<':
    case '>':
        *value = symbol == '<' ? left < right : left > right;
        return true;
    case '=':
        *value = left == right;
        return true;
    default:
        *value = symbol == '&' ? left && right : left || right;
        return true;
    }
}

PDI_status_t evaluate(const expression *tree, int64_t *value) {
    if (tree->symbol == '$')
        return read_name(tree, value);
    *value = tree->literal;
    if (tree->symbol == 0)
        return PDI_OK;
    int64_t left = 0, right = 0;
    TRY(evaluate(tree->left, &left));
    TRY(evaluate(tree->right, &right));
    if (!apply(tree->symbol, left, right, value))
        return refuse(PDI_ERR_VALUE, "%lld %c %lld has no value", (long long)left, tree->symbol,
                      (long long)right);
    return PDI_OK;
}
