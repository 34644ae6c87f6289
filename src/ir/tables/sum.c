#include "ir/tables/sum.h"

/* Small enough that bounding a sum of 64-bit values cannot overflow an Exact. */
enum { MOST_TERMS = 6, LARGEST_FACTOR = 1 << 20, CONSTANT_BITS = 96 };

Sum sum_constant(Exact constant)
{
    return (Sum){.constant = constant};
}

Sum sum_atom(Operand operand)
{
    if (!operand.var)
        return sum_constant(operand.constant.integer);
    return (Sum){{NEW(Summand, operand.var, 1), 1}};
}

Sum sum_plus(Sum sum, Exact constant)
{
    sum.constant += constant;
    return sum;
}

static bool within(Exact value, Exact limit)
{
    return -limit <= value && value <= limit;
}

bool sum_combine(Sum a, int64_t p, Sum b, int64_t q, Sum *result)
{
    if (!within(p, LARGEST_FACTOR) || !within(q, LARGEST_FACTOR))
        return false;
    Summand terms[2 * MOST_TERMS];
    int count = 0;
    for (int i = 0, j = 0; i < a.terms.count || j < b.terms.count;) {
        bool from_a = j == b.terms.count ||
                      (i < a.terms.count && a.terms.at[i].var->id <= b.terms.at[j].var->id);
        Var *var = from_a ? a.terms.at[i].var : b.terms.at[j].var;
        int64_t factor = from_a ? p * a.terms.at[i++].factor : 0;
        if (j < b.terms.count && b.terms.at[j].var == var)
            factor += q * b.terms.at[j++].factor;
        if (!within(factor, LARGEST_FACTOR))
            return false;
        if (factor != 0)
            terms[count++] = (Summand){var, (int)factor};
    }
    Exact constant = a.constant * p + b.constant * q;
    if (count > MOST_TERMS || !within(constant, (Exact)1 << CONSTANT_BITS))
        return false;
    *result =
        (Sum){{count ? duplicate(terms, sizeof(Summand) * (size_t)count) : NULL, count}, constant};
    return true;
}
