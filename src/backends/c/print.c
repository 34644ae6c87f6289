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
    {[ROUTINE_FUNCTION] = {"KZ_API int", "KzContext *kz"},
     [ROUTINE_ENTRY] = {"KZ_API int", "KzContext *kz, KzLeaf *results, const KzLeaf *params"},
     [ROUTINE_TASK] = {"KZ_API int", "KzContext *kz, const KzCapture *captured, int64_t part"},
     [ROUTINE_PIECE] = {"KZ_API int", "KzContext *kz"}},
};

const Dialect dialect_opencl = {
    {"", "__global ", "__local ", ""},
    "__global char *",
    "restrict ",
    true,
    {[ROUTINE_DEVICE_FUNCTION] = {"static int", "__global char *kz_failure"},
     [ROUTINE_KERNEL] = {"__kernel void", "__global char *kz_failure, int32_t kz_suspect, "
                                          "__local int64_t *kz_shared_memory"}},
    .marks_extension = true,
};

const Dialect dialect_cuda = {
    {"", "", "", ""},
    "char *",
    "__restrict__ ",
    true,
    {[ROUTINE_DEVICE_FUNCTION] = {"static __device__ int", "char *kz_failure"},
     [ROUTINE_KERNEL] = {"extern \"C\" __global__ void", "char *kz_failure, int32_t kz_suspect"}},
    true,
    .has_half = true,
    .displaces = true,
};

const char *const CLONE_SUFFIXES[ISA_COUNT] = {"", "_avx2", "_avx512"};

static const char *const C_TYPES[] = {"void",    "bool",  "int8_t", "int16_t", "int32_t",
                                      "int64_t", "float", "float",  "double"};

const char *c_type_name(Prim prim)
{
    return C_TYPES[prim];
}

typedef struct {
    Text *text;
    const Dialect *dialect;
    bool is_anonymous; /* leaves out the routine's name, and its variables' */
    InstructionSet instruction_set;
    IdMap names;
    int labels;
    Ints links;
} CPrinter;

static void put(CPrinter *p, const char *text)
{
    text_put(p->text, text);
}

/* ---- Terms ---- */

/* In lower case and with a number, a name is no keyword, macro or name of the runtime's. */
static const char *name_of(CPrinter *p, Term variable)
{
    char *name = id_map_get(&p->names, variable->id);
    if (name)
        return name;
    const char *hint = variable->text && !p->is_anonymous ? variable->text : "t";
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

static void print_term(CPrinter *p, Term term);

/* A term inside an operator or a cast. */
static void print_factor(CPrinter *p, Term term)
{
    bool negative = term->kind == TERM_CONSTANT && *constant_text(term->constant) == '-';
    bool loose = negative || operator_of(term) || term->kind == TERM_CONVERT ||
                 (term->kind == TERM_APPLY && term->op == SCALAR_SELECT);
    put(p, loose ? "(" : "");
    print_term(p, term);
    put(p, loose ? ")" : "");
}

static void print_list(CPrinter *p, const char *open, Terms terms, const char *close)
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
static const char *function_of(const CPrinter *p, ScalarOp op, ImpType type)
{
    bool has_own = scalar_op_has(op, TRAIT_OWN_F16) || op == SCALAR_MAD;
    const char *suffix = type.kind == IMP_VECTOR ? vector_type_name(type) + strlen("kz_")
                         : has_own               ? PRIM_NAMES[type.prim]
                                                 : suffix_of(type.prim);
    return format("kz_%s_%s%s", SCALAR_OP_NAMES[op], suffix,
                  scalar_op_is_elementary(op, type.prim) ? CLONE_SUFFIXES[p->instruction_set] : "");
}

static void print_index(CPrinter *p, Term term)
{
    bool is_one = term->kind == TERM_CONSTANT || term->kind == TERM_INFIX ||
                  (term->kind == TERM_VARIABLE && term->type.is_index);
    put(p, p->dialect->has_index && !is_one ? "(kz_index)" : "");
    print_factor(p, term);
}

static void print_apply(CPrinter *p, Term term)
{
    const Term *x = term->arguments.at;
    if (operator_of(term)) {
        void (*print_side)(CPrinter *, Term) =
            term->kind == TERM_INFIX ? print_index : print_factor;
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
        put(p, function_of(p, term->op, x[0]->type));
        print_list(p, "(", term->arguments, ")");
    }
}

static void print_convert(CPrinter *p, Term term)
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

/* Adds a position to an address term by term, each times the factor. */
static void print_displacements(CPrinter *p, Term position, int64_t factor)
{
    const Term *x = position->arguments.at;
    const char *symbol = position->kind == TERM_INFIX ? position->text : "";
    if (string_equal(symbol, "+")) {
        print_displacements(p, x[0], factor);
        print_displacements(p, x[1], factor);
    } else if (string_equal(symbol, "*") && x[1]->kind == TERM_CONSTANT) {
        print_displacements(p, x[0], factor * x[1]->constant.integer);
    } else {
        put(p, " + ");
        print_factor(p, term_mul(position, term_size(factor)));
    }
}

static void print_element(CPrinter *p, Term term)
{
    Term address = term->arguments.at[0];
    text_format(p->text, "((%s%s%s *)", address->type.is_volatile ? "volatile " : "",
                p->dialect->qualifiers[address->type.space], C_TYPES[term->type.prim]);
    print_factor(p, address);
    if (address->type.space != SPACE_SHARED || !p->dialect->displaces)
        return print_list(p, ")[", DROP(term->arguments, 1), "]");
    print_displacements(p, term->arguments.at[1], 1);
    put(p, ")[0]");
}

static void print_symbol(CPrinter *p, Term term)
{
    if (term->arguments.count == 0)
        return put(p, term->text);
    const char *hole = strchr(term->text, '%');
    text_write(p->text, term->text, (size_t)(hole - term->text));
    print_list(p, "", term->arguments, hole + 1);
}

/* Makes room among the routine's links for those of a task or piece, and gives their address. */
static const char *links_for(CPrinter *p, const Routine *callee)
{
    const char *address = format("links + %d", p->links.count);
    APPEND(p->links, callee->links);
    return address;
}

static void print_call(CPrinter *p, Term call)
{
    put(p, call->callee->name);
    print_list(p, "(", call->arguments, "");
    if (routine_is_given_links(call->callee))
        text_format(p->text, ", %s", links_for(p, call->callee));
    put(p, ")");
}

static void print_term(CPrinter *p, Term term)
{
    switch (term->kind) {
    case TERM_VARIABLE:
        put(p, term->is_output ? "*" : "");
        return put(p, name_of(p, term));
    case TERM_CONSTANT:
        if (term->type.prim == PRIM_F16 && p->dialect->has_half)
            return text_format(p->text, "kz_from_bits_f16(%d)",
                               (int)term_to_stored(term)->constant.integer);
        return put(p, constant_text(term->constant));
    case TERM_SYMBOL:
        return print_symbol(p, term);
    case TERM_APPLY:
    case TERM_INFIX:
        return print_apply(p, term);
    case TERM_CONVERT:
        return print_convert(p, term);
    case TERM_INTRINSIC:
        put(p, term->text);
        if (INTRINSIC_INFO[term->intrinsic].params[0].kind == FORMAL_NOT_CALLED)
            return;
        return print_list(p, "(", term->arguments, ")");
    case TERM_CALL:
        return print_call(p, term);
    case TERM_ELEMENT:
        return print_element(p, term);
    case TERM_REFERENCE:
        return print_list(p, "&", term->arguments, "");
    case TERM_LIST:
        return print_list(p, format("(const %s[]){", term->text), term->arguments, "}");
    case TERM_ROUTINE:
        return put(p, term->callee->name);
    case TERM_LINK:
        PUSH(p->links, (int)term->constant.integer);
        return text_format(p->text, "links[%d]", p->links.count - 1);
    case TERM_LINKS:
        return text_format(p->text, "(void *)(%s)", links_for(p, term->callee));
    }
}

/* ---- Statements ---- */

static const char *type_before_name(const CPrinter *p, ImpType type)
{
    if (type.kind == IMP_VECTOR)
        return format("%s ", vector_type_name(type));
    if (type.kind == IMP_NUMBER && type.prim == PRIM_F16 && p->dialect->has_half)
        return "kz_f16 ";
    if (type.kind == IMP_NUMBER)
        return type.is_index && p->dialect->has_index ? "kz_index "
                                                      : format("%s ", C_TYPES[type.prim]);
    return type.kind == IMP_BLOCK ? p->dialect->block
                                  : format("%schar *", p->dialect->qualifiers[type.space]);
}

static void print_between(CPrinter *p, const char *before, Term term, const char *after)
{
    put(p, before);
    print_term(p, term);
    put(p, after);
}

static void print_stm(CPrinter *p, const ImpStm *stm);

static void print_lines(CPrinter *p, ImpStms stms)
{
    EACH (stm, stms) {
        text_newline(p->text);
        print_stm(p, stm);
    }
}

static void print_block(CPrinter *p, ImpStms stms)
{
    put(p, "{");
    p->text->depth++;
    print_lines(p, stms);
    p->text->depth--;
    text_newline(p->text);
    put(p, "}");
}

static void print_array(CPrinter *p, const ImpStm *stm)
{
    bool constant = stm->values.count > 0;
    EACH (value, stm->values)
        constant = constant && value->kind == TERM_CONSTANT;
    const char *name = name_of(p, stm->target);
    print_between(
        p, format("%s%s %s_room[", constant ? "static const " : "", C_TYPES[stm->prim], name),
        stm->limit, p->dialect == &dialect_host ? "] KZ_ALIGNED" : "]");
    if (stm->values.count > 0)
        print_list(p, " = {", stm->values, "}");
    text_format(p->text, "; char *%s = (char *)%s_room;", name, name);
}

static void print_if_as_jumps(CPrinter *p, const ImpStm *stm)
{
    int label = ++p->labels;
    print_between(p, "if (!(", stm->value, format(")) goto else_%d;", label));
    print_lines(p, stm->body);
    text_format(p->text, " goto end_%d; else_%d:;", label, label);
    print_lines(p, stm->otherwise);
    text_format(p->text, " end_%d:;", label);
}

/* Clang, on which OpenCL's compilers are built, refuses braces that nest 256 deep. */
static void print_if(CPrinter *p, const ImpStm *stm)
{
    enum { DEEPEST_BRACES = 200 };
    if (term_is(stm->value, true))
        return print_block(p, stm->body);
    if (p->text->depth >= DEEPEST_BRACES && !p->dialect->is_cpp)
        return print_if_as_jumps(p, stm);
    bool fails = stm->body.count > 0 && LAST(stm->body)->kind == STM_LEAVE;
    print_between(p, fails ? "if (KZ_UNLIKELY(" : "if (", stm->value, fails ? ")) " : ") ");
    print_block(p, stm->body);
    if (stm->otherwise.count > 0) {
        put(p, " else ");
        print_block(p, stm->otherwise);
    }
}

/* gcc drops the hint, with a warning, if the loop's test has a branch in it. */
static void print_for(CPrinter *p, const ImpStm *stm)
{
    const char *counter = name_of(p, stm->target);
    static const char *const HINTS[] = {"", "KZ_INDEPENDENT ", "KZ_UNROLLED ",
                                        "KZ_UNROLLED_ON_GPU ", "KZ_SHORT_ON_GPU "};
    bool names_limit = stm->hint == HINT_INDEPENDENT && stm->limit->arguments.count > 0;
    put(p, HINTS[stm->hint]);
    text_format(p->text, "for (%s%s", type_before_name(p, stm->target->type), counter);
    print_between(p, " = ", stm->value,
                  names_limit ? format(", %s_end = ", counter) : format("; %s < ", counter));
    (stm->target->type.is_index ? print_index : print_factor)(p, stm->limit);
    if (names_limit)
        text_format(p->text, "; %s < %s_end", counter, counter);
    print_between(p, format("; %s += ", counter), stm->stride, ") ");
    print_block(p, stm->body);
}

/* The braces keep a jump from passing a declaration, which C++ forbids. */
static void print_guard(CPrinter *p, ImpStm *guard)
{
    guard->label = ++p->labels;
    print_block(p, guard->body);
    if (guard->left)
        text_format(p->text, " failed_%d:;", guard->label);
}

static void print_stm(CPrinter *p, const ImpStm *stm)
{
    switch (stm->kind) {
    case STM_DECLARE:
        put(p, type_before_name(p, stm->target->type));
        /* fall through */
    case STM_ASSIGN:
        print_term(p, stm->target);
        return print_between(p, " = ", stm->value, ";");
    case STM_ARRAY:
        return print_array(p, stm);
    case STM_DO:
        return print_between(p, "", stm->value, ";");
    case STM_IF:
        return print_if(p, stm);
    case STM_FOR:
        return print_for(p, stm);
    case STM_FOREVER:
        put(p, "for (;;) ");
        return print_block(p, stm->body);
    case STM_BREAK:
        return put(p, "break;");
    case STM_GUARD:
        return print_guard(p, (ImpStm *)stm);
    case STM_LEAVE:
        return text_format(p->text, "goto failed_%d;", stm->guard->label);
    case STM_RETURN:
        return print_between(p, "return ", stm->value, ";");
    }
}

/* ---- Routines ---- */

static const char *own_name(const CPrinter *p, const Routine *routine)
{
    return p->is_anonymous ? "" : routine->name;
}

/* OpenCL has no bool parameters for kernels. */
static void print_head(CPrinter *p, const Routine *routine)
{
    text_format(p->text, "%s %s%s(%s", p->dialect->routines[routine->kind].prefix,
                routine->has_launch_bounds ? "KZ_HUNGRY " : "", own_name(p, routine),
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
    put(p, routine->kind == ROUTINE_PIECE ? ", const int *links)" : ")");
}

void print_prototype(Text *text, const Dialect *dialect, const Routine *routine)
{
    print_head(&(CPrinter){text, dialect}, routine);
    text_put(text, ";\n");
}

static void print_definition(CPrinter *p, const Routine *routine)
{
    put(p, routine->is_driver ? "KZ_UNOPTIMISED " : "");
    print_head(p, routine);
    put(p, "\n{");
    p->text->depth++;
    if (routine->kind == ROUTINE_TASK)
        put(p, "\n    const int *links = captured[0].as_pointer;");
    else if (routine->kind == ROUTINE_FUNCTION || routine->kind == ROUTINE_ENTRY)
        text_format(p->text, "\n    const int *links = %s_links;", own_name(p, routine));
    print_lines(p, routine->body);
    p->text->depth--;
    put(p, "\n}\n\n");
}

void print_routine(Text *text, const Dialect *dialect, const Routine *routine)
{
    print_definition(&(CPrinter){text, dialect, .instruction_set = routine->instruction_set},
                     routine);
}

RoutineCode routine_code(const Routine *routine)
{
    CPrinter p = {&(Text){0}, &dialect_host, .is_anonymous = true};
    print_definition(&p, routine);
    return (RoutineCode){text_string(p.text), p.links};
}
