/* The types of a program's interface: those of its entry points, and all that can be got out of
 * them. A library's C API and a server's commands are both made from these. */
#pragma once

#include "backends/backend.h"
#include "runtime/object.h"

typedef struct ApiType ApiType;

/* As a KzField. */
typedef struct {
    const char *name;
    const ApiType *type;
    int first_leaf;
    bool unique;
} ApiField;

typedef VEC(ApiField) ApiFields;

typedef struct {
    const char *name;
    ApiFields payload;
} ApiVariant;

struct ApiType {
    KzKind kind;
    Interface value;        /* in which every empty record has a leaf */
    const char *name;       /* in the manifest: "[]i32", "(i32, f32)" */
    const char *stem;       /* in the names of its functions: "i32_1d", "opaque_tup2_i32_f32" */
    const char *c_type;     /* "int32_t", "struct futhark_i32_1d *" */
    const ApiType *element; /* of an array */
    ApiFields fields;       /* of a record; of an array of them, each is an array */
    VEC(ApiVariant) variants;
    Strings sizes; /* of a sum, as in an Interface: what holds wherever it is used */
};

typedef struct {
    const Entry *entry;
    ApiFields params, results;
    Strings tuning_params;
} ApiFunction;

typedef struct {
    VEC(const ApiType *) types; /* each after those it mentions; all primitives are among them */
    VEC(ApiFunction) functions;
    const char *prefix; /* of every C name, with its underscore */
    ApiVersion version;
} Api;

typedef VEC(Strings) StringLists;

/* `tuning_params` has a list for each entry point. */
Api api_of_program(const Program *program, StringLists tuning_params, Artifact artifact);

/* Whether it is a primitive or an array of one. */
bool api_is_transparent(const ApiType *type);

/* The name itself if C allows it within an identifier, and otherwise its MD5. */
const char *api_identifier(const char *name);
