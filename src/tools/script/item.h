/* The values of FutharkScript. One that a function gave stays in the server until it is looked at,
 * and one that a script wrote goes there only when a parameter says which type it is to have.
 * Whatever goes wrong is a fatal error. */
#pragma once

#include "tools/script/server.h"

typedef struct Item Item;
typedef VEC(const Item *) Items;

/* A number or a truth value. */
typedef struct {
    KzElement element; /* KZ_NO_ELEMENT for a numeral without a suffix */
    bool is_real;      /* then it has no magnitude */
    uint64_t magnitude;
    double real; /* which also gives a whole number's sign */
} Number;

typedef enum {
    ITEM_NUMBER,   /* number */
    ITEM_DATA,     /* data, of rank 1 or more */
    ITEM_ARRAY,    /* parts */
    ITEM_RECORD,   /* parts, labels */
    ITEM_SUM,      /* name, parts */
    ITEM_FUNCTION, /* name of an entry point; as parts, the arguments that it has so far */
    ITEM_REMOTE,   /* remote */
} ItemKind;

struct Item {
    ItemKind kind;
    Items parts;
    union {
        Number number;
        const KzData *data;
        Strings labels;
        const char *name;
        Remote remote;
    };
};

/* ---- Here (item.c) ---- */

const Item *item_of_data(const KzData *data);
const Item *item_of_remote(Remote remote);
const Item *item_of_tuple(Items parts);

Number number_at(KzElement element, const char *address);

bool item_is_array(const Item *item);
bool item_is_tuple(const Item *item);

/* Of an array. */
Items item_rows(const Item *array);

/* A number or a regular array of them as data, and null for anything else. Integers convert to any
 * type that holds them, and a numeral with a point to any float. With KZ_NO_ELEMENT the first
 * number that has a type decides, and failing that it is i32, i64 or f64. */
const KzData *item_data(const Item *item, KzElement element);

/* ---- As text (show.c) ---- */

/* In Futhark's syntax, with a line for each row of a matrix. It must have been fetched. */
const char *item_text(const Item *item);

const char *item_type_text(const Item *item);

/* Without a suffix, in the fewest digits that read back the same. */
const char *number_text(Number number);

/* ---- In a server (transfer.c) ---- */

/* The same value, with no part left in the server. */
const Item *item_fetch(Server *server, const Item *item);

/* A record as an ITEM_RECORD, whose fields may stay in the server, and anything else as it is. */
const Item *item_unpack(Server *server, const Item *item);

const Item *item_field(Server *server, const Item *record, const char *label);
const Item *item_index(Server *server, const Item *array, Items indices);

/* A variable that holds it as a value of this type, which need only have the same structure. */
Remote item_send(Server *server, const Item *item, const char *type);

/* The numbers and arrays that it consists of, as a server stores and restores them. */
Dataset item_leaves(Server *server, const Item *item);
