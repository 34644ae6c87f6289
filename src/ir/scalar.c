#include "ir/scalar.h"

#include "runtime/scalar.h"
#include "support/diagnostic.h"

#include <string.h>

#define KZ_REAL_BITS 32
#define KZ_VECTOR_BYTES 0
#include "runtime/elementary/elementary.h"
#define KZ_REAL_BITS 64
#define KZ_VECTOR_BYTES 0
#include "runtime/elementary/elementary.h" /* NOLINT(readability-duplicate-include) */

const char *const PRIM_NAMES[] = {"unit", "bool", "i8",  "i16", "i32",
                                  "i64",  "f16",  "f32", "f64", NULL};
const char *const CONVERSION_NAMES[] = {"signed", "unsigned", "bits", NULL};

#define NAME_ROW(NAME, name, ...) #name,
const char *const SCALAR_OP_NAMES[] = {SCALAR_OPS(NAME_ROW) NULL};

enum {
    DOMAIN_INTEGER = 1 << PRIM_I8 | 1 << PRIM_I16 | 1 << PRIM_I32 | 1 << PRIM_I64,
    DOMAIN_FLOAT = 1 << PRIM_F16 | 1 << PRIM_F32 | 1 << PRIM_F64,
    DOMAIN_SINGLE = 1 << PRIM_F32,
    DOMAIN_NUMERIC = DOMAIN_INTEGER | DOMAIN_FLOAT,
    DOMAIN_LOGICAL = DOMAIN_INTEGER | 1 << PRIM_BOOL,
    DOMAIN_ANY = DOMAIN_NUMERIC | DOMAIN_LOGICAL,
    CHOICE = 3,
};

#define FACTS_ROW(NAME, name, arity, domain, traits) {arity, DOMAIN_##domain, traits},
static const struct {
    int arity, domain, traits;
} FACTS[] = {SCALAR_OPS(FACTS_ROW)};

int prim_bytes(Prim prim)
{
    static const int BYTES[] = {0, 1, 1, 2, 4, 8, 2, 4, 8};
    return BYTES[prim];
}

bool prim_is_integer(Prim prim)
{
    return DOMAIN_INTEGER >> prim & 1;
}

bool prim_is_float(Prim prim)
{
    return DOMAIN_FLOAT >> prim & 1;
}

int scalar_op_arity(ScalarOp op)
{
    return FACTS[op].arity;
}

bool scalar_op_has(ScalarOp op, ScalarTrait trait)
{
    return (FACTS[op].traits & (int)trait) == (int)trait;
}

bool scalar_op_accepts(ScalarOp op, Prim prim)
{
    return FACTS[op].domain >> prim & 1;
}

bool scalar_op_is_elementary(ScalarOp op, Prim prim)
{
    return scalar_op_has(op, TRAIT_ELEMENTARY) && prim_is_float(prim);
}

ScalarOp scalar_op_exact(ScalarOp op)
{
    return op == SCALAR_APPROX_DIV    ? SCALAR_DIV
           : op == SCALAR_APPROX_SQRT ? SCALAR_SQRT
           : op == SCALAR_APPROX_EXP  ? SCALAR_EXP
           : op == SCALAR_APPROX_LOG  ? SCALAR_LOG
                                      : op;
}

bool scalar_op_swaps(ScalarOp op, Prim prim)
{
    bool chooses = op == SCALAR_MIN || op == SCALAR_MAX;
    return scalar_op_has(op, TRAIT_COMMUTES) && !(chooses && prim_is_float(prim));
}

Scalar scalar_of_integer(Prim prim, int64_t value)
{
    if (prim_is_float(prim))
        return scalar_of_real(prim, prim == PRIM_F64 ? (double)value : (float)value);
    if (!prim_is_integer(prim))
        return (Scalar){prim, {prim == PRIM_BOOL && value != 0}};
    int spare = 64 - 8 * prim_bytes(prim);
    return (Scalar){prim, {kz_ashr_i64(kz_shl_i64(value, spare), spare)}};
}

Scalar scalar_of_real(Prim prim, double value)
{
    if (prim == PRIM_I64)
        return scalar_of_integer(prim, kz_to_signed_f64(value));
    if (!prim_is_float(prim))
        return scalar_of_integer(prim, prim == PRIM_BOOL ? value != 0 : kz_to_int_f64(value));
    Scalar scalar = {prim, {0}};
    if (prim == PRIM_F64)
        scalar.real = value;
    else
        scalar.single = prim == PRIM_F16 ? kz_narrow_f16(kz_odd_f32(value)) : (float)value;
    return scalar;
}

double scalar_real(Scalar scalar)
{
    if (!prim_is_float(scalar.prim))
        return (double)scalar.integer;
    return scalar.prim == PRIM_F64 ? scalar.real : scalar.single;
}

bool scalar_equal(Scalar a, Scalar b)
{
    return a.prim == b.prim && a.integer == b.integer;
}

/* Like the data formats, this takes memory to be little-endian. */
Scalar scalar_load(Prim prim, const void *address)
{
    Scalar raw = {prim, {0}};
    memcpy(&raw.integer, address, (size_t)prim_bytes(prim));
    if (prim == PRIM_F16)
        return scalar_of_real(prim, kz_from_bits_f16((int16_t)raw.integer));
    return prim_is_float(prim) ? raw : scalar_of_integer(prim, raw.integer);
}

void scalar_store(Scalar scalar, void *address)
{
    int64_t bits = scalar.prim == PRIM_F16 ? kz_to_bits_f16(scalar.single) : scalar.integer;
    memcpy(address, &bits, (size_t)prim_bytes(scalar.prim));
}

/* The evaluator approximates nothing. */
#define kz_approx_div_f32 kz_div_f32
#define kz_approx_sqrt_f32 kz_sqrt_f32
#define kz_approx_rsqrt_f32(x) (1 / kz_sqrt_f32(x))
#define kz_approx_exp_f32 kz_exp_f32
#define kz_approx_log_f32 kz_log_f32

#define ARGUMENTS_1(field) arguments[0].field
#define ARGUMENTS_2(field) ARGUMENTS_1(field), arguments[1].field
#define ARGUMENTS_3(field) ARGUMENTS_2(field), arguments[2].field
#define ARGUMENTS_CHOICE(field) arguments[0].integer, arguments[1].field, arguments[2].field

#define AT(PRIM, suffix, name, arity, field, make) \
    case PRIM:                                     \
        return make(result, kz_##name##suffix(ARGUMENTS_##arity(field)));
#define AT_INTEGER(name, arity)                                 \
    AT(PRIM_I8, _i8, name, arity, integer, scalar_of_integer)   \
    AT(PRIM_I16, _i16, name, arity, integer, scalar_of_integer) \
    AT(PRIM_I32, _i32, name, arity, integer, scalar_of_integer) \
    AT(PRIM_I64, _i64, name, arity, integer, scalar_of_integer)
#define AT_SINGLE(name, arity) AT(PRIM_F32, _f32, name, arity, single, scalar_of_real)
#define AT_FLOAT(name, arity)                                   \
    case PRIM_F16:                                              \
        AT(PRIM_F32, _f32, name, arity, single, scalar_of_real) \
        AT(PRIM_F64, _f64, name, arity, real, scalar_of_real)
#define AT_LOGICAL(name, arity) \
    AT_INTEGER(name, arity) AT(PRIM_BOOL, _bool, name, arity, integer, scalar_of_integer)
#define AT_NUMERIC(name, arity) AT_INTEGER(name, arity) AT_FLOAT(name, arity)
#define AT_ANY(name, arity) AT_LOGICAL(name, arity) AT_FLOAT(name, arity)

#define APPLY_ROW(NAME, name, arity, domain, traits)                            \
    static Scalar apply_##name(Prim prim, Prim result, const Scalar *arguments) \
    {                                                                           \
        switch (prim) {                                                         \
            AT_##domain(name, arity);                                           \
        default:                                                                \
            internal_error("no " #name " on %s", PRIM_NAMES[prim]);             \
        }                                                                       \
    }
SCALAR_OPS(APPLY_ROW) /* NOLINT(bugprone-narrowing-conversions): integers are held widened */

Scalar scalar_apply(ScalarOp op, const Scalar *arguments)
{
#define APPLIER_ROW(NAME, name, ...) apply_##name,
    static Scalar (*const APPLIERS[])(Prim, Prim, const Scalar *) = {SCALAR_OPS(APPLIER_ROW)};
    Prim prim = arguments[scalar_op_arity(op) - 1].prim;
    if (prim == PRIM_F16 && scalar_op_has(op, TRAIT_OWN_F16))
        return scalar_of_real(prim, op == SCALAR_FMA ? kz_fma_f16(ARGUMENTS_3(single))
                                                     : kz_nextafter_f16(ARGUMENTS_2(single)));
    return APPLIERS[op](prim, scalar_op_has(op, TRAIT_TEST) ? PRIM_BOOL : prim, arguments);
}

Scalar scalar_convert(Conversion how, Prim to, Scalar scalar)
{
    uint64_t bits = 0;
    scalar_store(scalar, &bits);
    if (how == CONVERT_BITS)
        return scalar_load(to, &bits);
    if (prim_is_float(scalar.prim) && how == CONVERT_UNSIGNED && prim_is_integer(to))
        return scalar_of_integer(to, kz_to_unsigned_f64(scalar_real(scalar)));
    if (prim_is_float(scalar.prim))
        return scalar_of_real(to, scalar_real(scalar));
    if (how == CONVERT_UNSIGNED && prim_is_float(to))
        return scalar_of_real(to, to == PRIM_F64 ? (double)bits : (float)bits);
    return scalar_of_integer(to, how == CONVERT_UNSIGNED ? (int64_t)bits : scalar.integer);
}

bool scalar_op_identity(ScalarOp op, Prim prim, Scalar *identity)
{
    if (prim_is_float(prim)) {
        *identity = scalar_of_real(prim, op == SCALAR_ADD ? -0.0 : 1.0);
        return op == SCALAR_ADD || op == SCALAR_MUL;
    }
    int64_t greatest = INT64_MAX >> (64 - 8 * prim_bytes(prim));
    *identity = scalar_of_integer(prim, op == SCALAR_MUL                        ? 1
                                        : op == SCALAR_AND || op == SCALAR_UMIN ? -1
                                        : op == SCALAR_MIN                      ? greatest
                                        : op == SCALAR_MAX                      ? ~greatest
                                                                                : 0);
    return scalar_op_has(op, TRAIT_COMMUTES) && op != SCALAR_EQ && op != SCALAR_MULHI &&
           op != SCALAR_UMULHI;
}
