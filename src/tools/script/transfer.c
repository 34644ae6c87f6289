#include "tools/script/item.h"

#include "frontend/syntax/ast.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static KzElement element_named(const char *type)
{
    return kz_element_named(type, strlen(type));
}

static bool is_remote(Server *server, const Item *item, const char *kind)
{
    return item->kind == ITEM_REMOTE && server_is(server, item->remote.type, kind);
}

/* ---- Fetching ---- */

/* Of a record, or as arrays those of an array of records. */
static const Item *project_all(Server *server, Remote whole)
{
    Item *record = NEW(Item, ITEM_RECORD);
    EACH (field, server_fields(server, whole.type)) {
        Strings operands = LIST(Strings, whole.name, field.name);
        PUSH(record->parts, item_of_remote(server_make(server, "project", field.type, operands)));
        PUSH(record->labels, field.name);
    }
    return record;
}

const Item *item_unpack(Server *server, const Item *item)
{
    return is_remote(server, item, "record") ? project_all(server, item->remote) : item;
}

static const Item *destruct(Server *server, Remote sum)
{
    Item *item = NEW(Item, ITEM_SUM, .name = ASK_LINE(server, "variant", sum.name));
    Strings words = LIST(Strings, "destruct", sum.name);
    EACH (type, server_payload(server, sum.type, item->name)) {
        PUSH(item->parts, item_of_remote(server_name(server, type)));
        PUSH(words, LAST(item->parts)->remote.name);
    }
    server_ask(server, words);
    EACH (part, item->parts)
        server_own(server, part->remote);
    return item;
}

/* A record of arrays becomes an array of records. */
static const Item *zip(const Item *columns, int rank)
{
    if (rank == 0)
        return columns;
    VEC(Items) cells = {0};
    EACH (column, columns->parts)
        PUSH(cells, item_rows(column));
    Items rows = {0};
    EACH_INDEX (i, cells.at[0]) {
        Item *row = NEW(Item, ITEM_RECORD, .labels = columns->labels);
        EACH (column, cells)
            PUSH(row->parts, column.at[i]);
        PUSH(rows, zip(row, rank - 1));
    }
    return NEW(Item, ITEM_ARRAY, rows);
}

/* One element at a time. `place` is the array and the indices so far, and `shape` what is left. */
static const Item *index_all(Server *server, Strings place, Strings shape, const char *element)
{
    if (shape.count == 0)
        return item_of_remote(server_make(server, "index", element, place));
    Items rows = {0};
    for (int64_t i = 0, length = strtoll(shape.at[0], NULL, 10); i < length; i++) {
        Strings next = CONCAT(place, LIST(Strings, format("%" PRId64, i)));
        PUSH(rows, index_all(server, next, DROP(shape, 1), element));
    }
    return NEW(Item, ITEM_ARRAY, rows);
}

static const Item *fetch_remote(Server *server, Remote remote)
{
    bool is_array = server_is(server, remote.type, "array");
    const char *element = is_array ? ASK_LINE(server, "elemtype", remote.type) : remote.type;
    if (element_named(element) != KZ_NO_ELEMENT)
        return item_of_data(server_fetch(server, LIST(Remotes, remote)).at[0]);
    if (server_is(server, remote.type, "sum"))
        return item_fetch(server, destruct(server, remote));
    Strings shape = is_array ? ASK(server, "shape", remote.name) : (Strings){0};
    const Item *fields = project_all(server, remote);
    if (is_array && fields->parts.count == 0)
        return item_fetch(server, index_all(server, LIST(Strings, remote.name), shape, element));
    return zip(item_fetch(server, fields), shape.count);
}

const Item *item_fetch(Server *server, const Item *item)
{
    if (item->kind == ITEM_REMOTE)
        return fetch_remote(server, item->remote);
    Item *fetched = duplicate(item, sizeof *item);
    fetched->parts = CLONE(item->parts);
    EACH_SLOT (part, fetched->parts)
        *part = item_fetch(server, *part);
    return fetched;
}

Dataset item_leaves(Server *server, const Item *item)
{
    if (item->kind == ITEM_REMOTE)
        return server_fetch(server, LIST(Remotes, item->remote));
    if (item->kind != ITEM_RECORD) {
        const KzData *data = item_data(item_fetch(server, item), KZ_NO_ELEMENT);
        if (!data)
            fatal_error("only an entry point can lay out a value of type %s; pass it through one",
                        item_type_text(item));
        return LIST(Dataset, data);
    }
    Strings labels = item_is_tuple(item) ? item->labels : strings_sorted(item->labels);
    Dataset leaves = {0};
    EACH (label, labels)
        APPEND(leaves, item_leaves(server, item_field(server, item, label)));
    return leaves;
}

/* ---- Parts ---- */

const Item *item_field(Server *server, const Item *record, const char *label)
{
    const Item *fields = item_unpack(server, record);
    int position = fields->kind == ITEM_RECORD ? labels_find(fields->labels, label) : -1;
    if (position < 0)
        fatal_error("there is no field `%s` in %s", label, item_type_text(record));
    return fields->parts.at[position];
}

static int64_t index_of(Server *server, const Item *item)
{
    const KzData *index = item_data(item_fetch(server, item), KZ_I64);
    if (!index || index->rank > 0)
        fatal_error("an index must be an integer, not %s", item_type_text(item));
    return kz_element_integer(KZ_I64, index->bytes);
}

static const Item *row_at(const Item *array, int64_t index)
{
    if (!item_is_array(array))
        fatal_error("only an array can be indexed, not %s", item_type_text(array));
    int64_t length = array->kind == ITEM_DATA ? array->data->shape[0] : array->parts.count;
    if (index < 0 || index >= length)
        fatal_error("index %" PRId64 " is out of bounds for length %" PRId64, index, length);
    if (array->kind == ITEM_ARRAY)
        return array->parts.at[index];
    KzData row = data_row(array->data, index);
    return item_of_data(duplicate(&row, sizeof row));
}

/* A server gives single elements, and no rows. */
const Item *item_index(Server *server, const Item *array, Items indices)
{
    if (is_remote(server, array, "array") &&
        server_rank(server, array->remote.type) == indices.count) {
        Strings place = LIST(Strings, array->remote.name);
        EACH (index, indices)
            PUSH(place, format("%" PRId64, index_of(server, index)));
        const char *element = ASK_LINE(server, "elemtype", array->remote.type);
        return item_of_remote(server_make(server, "index", element, place));
    }
    array = item_fetch(server, array);
    EACH (index, indices)
        array = row_at(array, index_of(server, index));
    return array;
}

/* ---- Sending ---- */

static _Noreturn void mismatch(const Item *item, const char *type)
{
    fatal_error("expected a value of type %s, not %s", type, item_type_text(item));
}

static Remote send_record(Server *server, const Item *item, const char *type)
{
    const Item *record = item_unpack(server, item);
    Remotes fields = server_fields(server, type);
    if (record->kind != ITEM_RECORD || record->parts.count != fields.count)
        mismatch(item, type);
    Strings operands = LIST(Strings, type);
    EACH (field, fields) {
        int position = labels_find(record->labels, field.name);
        if (position < 0)
            mismatch(item, type);
        PUSH(operands, item_send(server, record->parts.at[position], field.type).name);
    }
    return server_make(server, "new", type, operands);
}

static Remote send_sum(Server *server, const Item *item, const char *type)
{
    const Item *sum = is_remote(server, item, "sum") ? destruct(server, item->remote) : item;
    if (sum->kind != ITEM_SUM)
        mismatch(item, type);
    Strings payload = server_payload(server, type, sum->name);
    if (payload.count != sum->parts.count)
        mismatch(item, type);
    Strings operands = LIST(Strings, type, sum->name);
    EACH_INDEX (i, payload)
        PUSH(operands, item_send(server, sum->parts.at[i], payload.at[i]).name);
    return server_make(server, "construct", type, operands);
}

/* An array of records or sums, one element at a time. */
static Remote send_elements(Server *server, const Item *array, const char *type, int rank)
{
    Strings operands = LIST(Strings, type);
    Items level = LIST(Items, item_fetch(server, array));
    for (int depth = 0; depth < rank; depth++) {
        Items rows = level;
        level = (Items){0};
        EACH (row, rows) {
            if (row->kind != ITEM_ARRAY)
                mismatch(array, type);
            if (row->parts.count != rows.at[0]->parts.count)
                fatal_error("this array is ragged");
            APPEND(level, row->parts);
        }
        PUSH(operands, format("%d", rows.count > 0 ? rows.at[0]->parts.count : 0));
    }
    const char *element = ASK_LINE(server, "elemtype", type);
    EACH (item, level)
        PUSH(operands, item_send(server, item, element).name);
    return server_make(server, "new_array", type, operands);
}

Remote item_send(Server *server, const Item *item, const char *type)
{
    if (item->kind == ITEM_REMOTE && string_equal(item->remote.type, type))
        return item->remote;
    if (item->kind == ITEM_REMOTE && server_types_match(server, item->remote.type, type))
        return server_copy(server, (Remote){item->remote.name, type});
    if (server_is(server, type, "record"))
        return send_record(server, item, type);
    if (server_is(server, type, "sum"))
        return send_sum(server, item, type);
    int rank = server_is(server, type, "array") ? server_rank(server, type) : 0;
    KzElement element = element_named(rank > 0 ? ASK_LINE(server, "elemtype", type) : type);
    if (element == KZ_NO_ELEMENT)
        return send_elements(server, item, type, rank);
    const KzData *data = item_data(item_fetch(server, item), element);
    if (!data || data->rank != rank)
        mismatch(item, type);
    Text bytes = dataset_encode(LIST(Dataset, data), KZ_BINARY);
    return server_restore_bytes(server, bytes, LIST(Strings, type)).at[0];
}
