/* `kenaz dataset`. Formats and bounds apply to the generators that follow them. */
#include "cli/command.h"
#include "driver/values.h"

#include <string.h>

typedef enum { FORM_UNSET, FORM_TEXT, FORM_BINARY, FORM_NPY, FORM_TYPE } DataForm;

typedef struct {
    const char *text;
    DataForm form;
    const Bounds *bounds; /* for each type of element */
} DataRequest;

static VEC(DataRequest) generators;
static DataForm form;
static Bounds bounds[KZ_NO_ELEMENT];
static int64_t seed = DEFAULT_SEED;

static bool take_generator(void *target, const char *text)
{
    (void)target;
    PUSH(generators, {text, form, duplicate(bounds, sizeof bounds)});
    return true;
}

/* The first format is also that of the generators before it. */
static bool take_form(void *chosen, const char *argument)
{
    (void)argument;
    form = *(DataForm *)chosen;
    EACH_SLOT (generator, generators)
        generator->form = generator->form ?: form;
    return true;
}

static bool take_bounds(void *target, const char *text)
{
    return bounds_parse((KzElement)((Bounds *)target - bounds), text, target);
}

#define BOUNDS_OPTION(NAME, name, help)                                      \
    {                                                                        \
        0, #name "-bounds", "MIN:MAX", take_bounds, &bounds[KZ_##NAME], help \
    }

static const KzOption OPTIONS[] = {
    {'g', "generate", "TYPE", take_generator, NULL,
     "Write a random value of this type, or this constant"},
    {'s', "seed", "INT", kz_take_count, &seed, "Choose other random values; 1 if unset"},
    {'b', "binary", NULL, take_form, &(DataForm){FORM_BINARY}, "Write the binary format"},
    {0, "npy", NULL, take_form, &(DataForm){FORM_NPY}, "Write NumPy's format"},
    {0, "text", NULL, take_form, &(DataForm){FORM_TEXT}, "Write the text format, as by default"},
    {'t', "type", NULL, take_form, &(DataForm){FORM_TYPE}, "Write only the values' types"},
    BOUNDS_OPTION(I32, i32, "Bound the i32s that follow, inclusively; likewise for each type"),
    BOUNDS_OPTION(I8, i8, NULL),
    BOUNDS_OPTION(I16, i16, NULL),
    BOUNDS_OPTION(I64, i64, NULL),
    BOUNDS_OPTION(U8, u8, NULL),
    BOUNDS_OPTION(U16, u16, NULL),
    BOUNDS_OPTION(U32, u32, NULL),
    BOUNDS_OPTION(U64, u64, NULL),
    BOUNDS_OPTION(F16, f16, NULL),
    BOUNDS_OPTION(F32, f32, NULL),
    BOUNDS_OPTION(F64, f64, NULL),
    BOUNDS_OPTION(BOOL, bool, NULL),
    {0},
};

static void write_value(const KzData *value, DataForm chosen)
{
    if (chosen == FORM_TYPE)
        puts(data_type_text(value));
    else
        kz_data_write(stdout, value,
                      chosen == FORM_BINARY ? KZ_BINARY
                      : chosen == FORM_NPY  ? KZ_NPY
                                            : KZ_TEXT);
}

static const KzData *parse_generator(const char *text)
{
    KzReader reader = kz_reader(text, strlen(text));
    const KzData *value = data_read_generator(&reader);
    if (!value || kz_reader_has_more(&reader))
        fatal_error("-g %s: %s", text, value ? "expected one type or constant" : reader.complaint);
    return value;
}

/* Nothing is written unless every generator is well formed. */
static void generate(void)
{
    Dataset values = {0};
    EACH (generator, generators)
        PUSH(values, parse_generator(generator.text));
    Random random = random_seeded((uint64_t)seed);
    EACH_INDEX (i, values) {
        DataRequest g = generators.at[i];
        const KzData *value = values.at[i];
        if (g.form != FORM_TYPE)
            value = data_randomise(value, g.bounds[value->element], &random);
        write_value(value, g.form);
    }
}

static int dataset(Strings operands)
{
    if (operands.count > 0)
        fatal_error("unexpected `%s`: give types with -g, or values on standard input",
                    operands.at[0]);
    if (generators.count > 0)
        generate();
    else
        EACH (value, dataset_load("-"))
            write_value(value, form);
    return STATUS_OK;
}

const Command command_dataset = {
    "dataset",
    {"kenaz dataset", "", "Write random values, or convert those in standard input",
     "kenaz dataset -b --f64-bounds=-1:1 -g '[1000]f64' -g '[1000]f64' | ./dot",
     OPTION_TABLES(OPTIONS)},
    dataset,
};
