#include "backends/c/print.h"

#include "support/map.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

const Dialect dialect_host = {
    {"", "", "", ""},
    "KzBlock *",
    "",
    false,
    {[ROUTINE_FUNCTION] = {"static int", "KzContext *kz"},
     [ROUTINE_ENTRY] = {"static int", "KzContext *kz, KzLeaf *results, const KzLeaf *params"},
     [ROUTINE_TASK] = {"static int", "KzContext *kz, const KzCapture *captured, int64_t part"}},
};

const Dialect dialect_opencl = {
    {"", "__global ", "__local ", ""},
    "__global char *",
    "restrict ",
    true,
    {[ROUTINE_FUNCTION] = {"static int", "__global char *kz_failure"},
     [ROUTINE_KERNEL] = {"__kernel void", "__global char *kz_failure, int32_t kz_suspect, "
                                          "__local int64_t *kz_shared_memory"}},
    .marks_extension = true,
};

const Dialect dialect_cuda = {
    {"", "", "", ""},
    "char *",
    "__restrict__ ",
    true,
    {[ROUTINE_FUNCTION] = {"static __device__ int", "char *kz_failure"},
     [ROUTINE_KERNEL] = {"extern \"C\" __global__ void", "char *kz_failure, int32_t kz_suspect"}},
    true,
};

static const char *const C_TYPES[] = {"void",    "bool",  "int8_t", "int16_t", "int32_t",
                                      "int64_t", "float", "float",  "double"};

typedef struct {
    Text *text;
    const Dialect *dialect;
    IdMap names;
    int labels;
} Printer;

static void put(Printer *p, const char *text)
{
    text_put(p->text, text);
}

/* ---- Terms ---- */

/* In lower case and with a number, a name is no keyword, macro or name of the runtime's. */
static const char *name_of(Printer *p, Term variable)
{
    char *name = id_map_get(&p->names, variable->id);
    if (name)
        return name;
    const char *hint = variable->text ? variable->text : "t";
    bool reserved = *hint == '_' || strncasecmp(hint, "kz", 2) == 0;
    name = (char *)format("%s%s_%d", reserved ? "v" : "", hint, p->names.count + 1);
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    id_map_put(&p->names, variable->id, name);
    return name;
}

static const char *constant_text(Scalar constant)
{
    if (constant.prim == PRIM_BOOL)
        return constant.integer ? "true" : "false";
    if (!prim_is_float(constant.prim))
        return constant.integer == INT64_MIN ? "-9223372036854775807 - 1"
                                             : format("%" PRId64, constant.integer);
    double real = scalar_real(constant);
    bool wide = constant.prim == PRIM_F64;
    if (!isfinite(real))
        return format("%s(%s)%s", signbit(real) ? "-" : "", C_TYPES[constant.prim],
                      isnan(real) ? "NAN" : "INFINITY");
    const char *digits = format("%.*g", wide ? 17 : 9, real);
    return format("%s%s%s", digits, strpbrk(digits, ".e") ? "" : ".0", wide ? "" : "f");
}

/* C's operator for an operation, where it means the same. */
static const char *operator_of(Term term)
{
    static const char *const ANY[] = {[SCALAR_EQ] = "==", [SCALAR_LT] = "<", [SCALAR_LE] = "<=",
                                      [SCALAR_AND] = "&", [SCALAR_OR] = "|", [SCALAR_XOR] = "^"};
    static const char *const FLOAT[] = {[SCALAR_ADD] = "+",
                                        [SCALAR_SUB] = "-",
                                        [SCALAR_MUL] = "*",
                                        [SCALAR_DIV] = "/",
                                        [SCALAR_SUMMAND] = "*"};
    if (term->kind != TERM_APPLY)
        return term->kind == TERM_INFIX ? term->text : NULL;
    if (prim_is_float(term->type.prim) && (int)term->op < COUNT_OF(FLOAT))
        return FLOAT[term->op];
    return (int)term->op < COUNT_OF(ANY) ? ANY[term->op] : NULL;
}

static void print_term(Printer *p, Term term);

/* A term inside an operator or a cast. */
static void print_factor(Printer *p, Term term)
{
    bool negative = term->kind == TERM_CONSTANT && *constant_text(term->constant) == '-';
    bool loose = negative || operator_of(term) || term->kind == TERM_CONVERT ||
                 (term->kind == TERM_APPLY && term->op == SCALAR_SELECT);
    put(p, loose ? "(" : "");
    print_term(p, term);
    put(p, loose ? ")" : "");
}

static void print_list(Printer *p, const char *open, Terms terms, const char *close)
{
    enum { PER_LINE = 16 };
    put(p, open);
    EACH_INDEX (i, terms) {
        put(p, i == 0 ? "" : i % PER_LINE ? ", " : ",");
        if (i > 0 && i % PER_LINE == 0)
            text_newline(p->text);
        print_term(p, terms.at[i]);
    }
    put(p, close);
}

static const char *suffix_of(Prim prim)
{
    return PRIM_NAMES[prim == PRIM_F16 ? PRIM_F32 : prim];
}

/* In runtime/scalar.h or runtime/elementary/. */
static const char *function_of(ScalarOp op, ImpType type)
{
    const char *suffix = type.kind == IMP_VECTOR            ? vector_type_name(type) + strlen("kz_")
                         : scalar_op_has(op, TRAIT_OWN_F16) ? PRIM_NAMES[type.prim]
                                                            : suffix_of(type.prim);
    return format("kz_%s_%s", SCALAR_OP_NAMES[op], suffix);
}

static void print_index(Printer *p, Term term)
{
    bool is_one = term->kind == TERM_CONSTANT || term->kind == TERM_INFIX ||
                  (term->kind == TERM_VARIABLE && term->type.is_index);
    put(p, p->dialect->has_index && !is_one ? "(kz_index)" : "");
    print_factor(p, term);
}

static void print_apply(Printer *p, Term term)
{
    const Term *x = term->arguments.at;
    if (operator_of(term)) {
        void (*print_side)(Printer *, Term) = term->kind == TERM_INFIX ? print_index : print_factor;
        print_side(p, x[0]);
        text_format(p->text, " %s ", operator_of(term));
        print_side(p, x[1]);
    } else if (term->op == SCALAR_SELECT) {
        print_factor(p, x[0]);
        put(p, " ? ");
        print_factor(p, x[1]);
        put(p, " : ");
        print_factor(p, x[2]);
    } else if (term->op == SCALAR_NOT && term->type.prim == PRIM_BOOL) {
        put(p, "!");
        print_factor(p, x[0]);
    } else {
        put(p, function_of(term->op, x[0]->type));
        print_list(p, "(", term->arguments, ")");
    }
}

static void print_convert(Printer *p, Term term)
{
    Term value = term->arguments.at[0];
    Prim from = value->type.prim, to = term->type.prim;
    bool is_unsigned = term->how == CONVERT_UNSIGNED;
    const char *before = format("(%s)", C_TYPES[to]), *after = "";
    if (to == PRIM_BOOL) {
        before = "0 != ";
    } else if (term->how == CONVERT_BITS && prim_is_float(from) != prim_is_float(to)) {
        before = prim_is_float(to) ? format("kz_from_bits_%s(", PRIM_NAMES[to])
                                   : format("kz_to_bits_%s(", PRIM_NAMES[from]);
        after = ")";
    } else if (prim_is_float(from) && prim_is_integer(to)) {
        const char *way = is_unsigned ? "unsigned" : to == PRIM_I64 ? "signed" : "int";
        before = format("%skz_to_%s_%s(", before, way, suffix_of(from));
        after = ")";
    } else if (p->dialect->marks_extension && term->how == CONVERT_SIGNED &&
               prim_is_integer(from) && prim_is_integer(to) && prim_bytes(from) < prim_bytes(to)) {
        before = format("%sKZ_EXTENDED(%d, ", before, 8 * prim_bytes(from));
        after = ")";
    } else {
        if (is_unsigned && prim_is_integer(from))
            before = format("%s(u%s)", before, C_TYPES[from]);
        if (to == PRIM_F16) {
            before = format("kz_narrow_f16(%s(", from == PRIM_F64 ? "kz_odd_f32" : before);
            after = "))";
        }
    }
    put(p, before);
    print_factor(p, value);
    put(p, after);
}

static void print_element(Printer *p, Term term)
{
    Term address = term->arguments.at[0];
    text_format(p->text, "((%s%s%s *)", address->type.is_volatile ? "volatile " : "",
                p->dialect->qualifiers[address->type.space], C_TYPES[term->type.prim]);
    print_factor(p, address);
    print_list(p, ")[", DROP(term->arguments, 1), "]");
}

static void print_term(Printer *p, Term term)
{
    switch (term->kind) {
    case TERM_VARIABLE:
        put(p, term->is_output ? "*" : "");
        return put(p, name_of(p, term));
    case TERM_CONSTANT:
        return put(p, constant_text(term->constant));
    case TERM_SYMBOL:
        return put(p, term->text);
    case TERM_APPLY:
    case TERM_INFIX:
        return print_apply(p, term);
    case TERM_CONVERT:
        return print_convert(p, term);
    case TERM_CALL:
        put(p, term->text);
        return print_list(p, "(", term->arguments, ")");
    case TERM_ELEMENT:
        return print_element(p, term);
    case TERM_REFERENCE:
        return print_list(p, "&", term->arguments, "");
    case TERM_LIST:
        return print_list(p, format("(const %s[]){", term->text), term->arguments, "}");
    }
}

/* ---- Steps ---- */

static const char *type_before_name(const Printer *p, ImpType type)
{
    if (type.kind == IMP_VECTOR)
        return format("%s ", vector_type_name(type));
    if (type.kind == IMP_NUMBER)
        return type.is_index && p->dialect->has_index ? "kz_index "
                                                      : format("%s ", C_TYPES[type.prim]);
    return type.kind == IMP_BLOCK ? p->dialect->block
                                  : format("%schar *", p->dialect->qualifiers[type.space]);
}

static void print_between(Printer *p, const char *before, Term term, const char *after)
{
    put(p, before);
    print_term(p, term);
    put(p, after);
}

static void print_step(Printer *p, const Step *step);

static void print_lines(Printer *p, Steps steps)
{
    EACH (step, steps) {
        text_newline(p->text);
        print_step(p, step);
    }
}

static void print_block(Printer *p, Steps steps)
{
    put(p, "{");
    p->text->depth++;
    print_lines(p, steps);
    p->text->depth--;
    text_newline(p->text);
    put(p, "}");
}

static void print_storage(Printer *p, const Step *step)
{
    bool constant = step->values.count > 0;
    EACH (value, step->values)
        constant = constant && value->kind == TERM_CONSTANT;
    const char *name = name_of(p, step->target);
    print_between(
        p, format("%s%s %s_room[", constant ? "static const " : "", C_TYPES[step->prim], name),
        step->limit, p->dialect == &dialect_host ? "] KZ_ALIGNED" : "]");
    if (step->values.count > 0)
        print_list(p, " = {", step->values, "}");
    text_format(p->text, "; char *%s = (char *)%s_room;", name, name);
}

static void print_if_as_jumps(Printer *p, const Step *step)
{
    int label = ++p->labels;
    print_between(p, "if (!(", step->value, format(")) goto else_%d;", label));
    print_lines(p, step->body);
    text_format(p->text, " goto end_%d; else_%d:;", label, label);
    print_lines(p, step->otherwise);
    text_format(p->text, " end_%d:;", label);
}

/* Clang, on which OpenCL's compilers are built, refuses braces that nest 256 deep. */
static void print_if(Printer *p, const Step *step)
{
    enum { DEEPEST_BRACES = 200 };
    if (term_is(step->value, true))
        return print_block(p, step->body);
    if (p->text->depth >= DEEPEST_BRACES && !p->dialect->is_cpp)
        return print_if_as_jumps(p, step);
    bool fails = step->body.count > 0 && LAST(step->body)->kind == STEP_LEAVE;
    print_between(p, fails ? "if (KZ_UNLIKELY(" : "if (", step->value, fails ? ")) " : ") ");
    print_block(p, step->body);
    if (step->otherwise.count > 0) {
        put(p, " else ");
        print_block(p, step->otherwise);
    }
}

static void print_for(Printer *p, const Step *step)
{
    const char *counter = name_of(p, step->target);
    static const char *const HINTS[] = {"", "KZ_INDEPENDENT ", "KZ_UNROLLED ",
                                        "KZ_UNROLLED_ON_GPU ", "KZ_SHORT_ON_GPU "};
    put(p, HINTS[step->hint]);
    text_format(p->text, "for (%s%s", type_before_name(p, step->target->type), counter);
    print_between(p, " = ", step->value, format("; %s < ", counter));
    (step->target->type.is_index ? print_index : print_factor)(p, step->limit);
    print_between(p, format("; %s += ", counter), step->stride, ") ");
    print_block(p, step->body);
}

/* The braces keep a jump from passing a declaration, which C++ forbids. */
static void print_guard(Printer *p, Step *guard)
{
    guard->label = ++p->labels;
    print_block(p, guard->body);
    if (guard->left)
        text_format(p->text, " failed_%d:;", guard->label);
}

static void print_step(Printer *p, const Step *step)
{
    switch (step->kind) {
    case STEP_DECLARE:
        put(p, type_before_name(p, step->target->type));
        /* fall through */
    case STEP_ASSIGN:
        print_term(p, step->target);
        return print_between(p, " = ", step->value, ";");
    case STEP_STORAGE:
        return print_storage(p, step);
    case STEP_DO:
        return print_between(p, "", step->value, ";");
    case STEP_IF:
        return print_if(p, step);
    case STEP_FOR:
        return print_for(p, step);
    case STEP_FOREVER:
        put(p, "for (;;) ");
        return print_block(p, step->body);
    case STEP_BREAK:
        return put(p, "break;");
    case STEP_GUARD:
        return print_guard(p, (Step *)step);
    case STEP_LEAVE:
        return text_format(p->text, "goto failed_%d;", step->guard->label);
    case STEP_RETURN:
        return print_between(p, "return ", step->value, ";");
    }
}

/* ---- Routines ---- */

/* OpenCL has no bool parameters for kernels. */
static void print_head(Printer *p, const Routine *routine)
{
    text_format(p->text, "%s %s%s(%s", p->dialect->routines[routine->kind].prefix,
                routine->is_hungry ? "KZ_HUNGRY " : "", routine->name,
                p->dialect->routines[routine->kind].params);
    EACH (param, routine->params) {
        ImpType type = param->type;
        if (routine->kind == ROUTINE_KERNEL && type.prim == PRIM_BOOL)
            type.prim = PRIM_I8;
        bool exclusive = routine->exclusive && type.kind == IMP_BLOCK;
        text_format(p->text, ", %s%s", type_before_name(p, type),
                    exclusive ? p->dialect->exclusive : "");
        print_term(p, param);
    }
    put(p, ")");
}

void print_prototype(Text *text, const Dialect *dialect, const Routine *routine)
{
    print_head(&(Printer){text, dialect}, routine);
    text_put(text, ";\n");
}

void print_routine(Text *text, const Dialect *dialect, const Routine *routine)
{
    Printer p = {text, dialect};
    print_head(&p, routine);
    text_newline(text);
    print_block(&p, routine->body);
    text_put(text, "\n\n");
}
