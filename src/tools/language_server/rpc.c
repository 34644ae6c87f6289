#include "tools/language_server/rpc.h"

#include "support/diagnostic.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* ---- Writing ---- */

static void send_message(json_t *message)
{
    json_object_set_new(message, "jsonrpc", json_string("2.0"));
    const char *text = json_print(message, JSON_COMPACT);
    printf("Content-Length: %zu\r\n\r\n%s", strlen(text), text);
    fflush(stdout);
}

void rpc_reply(json_t *id, json_t *result)
{
    send_message(json_pack("{so? so?}", "id", id, "result", result));
}

void rpc_refuse(json_t *id, RpcError code, const char *message)
{
    send_message(json_pack("{so? s{si so}}", "id", id, "error", "code", code, "message",
                           json_text(message)));
}

void rpc_notify(const char *method, json_t *params)
{
    send_message(json_pack("{ss so}", "method", method, "params", params));
}

void rpc_request(Connection *c, const char *method, json_t *params)
{
    send_message(json_pack("{si ss so}", "id", ++c->requests, "method", method, "params", params));
}

/* ---- Reading ---- */

void rpc_fill(Connection *c)
{
    char block[1 << 16];
    ssize_t length = read(STDIN_FILENO, block, sizeof block);
    if (length > 0)
        text_write(&c->unread, block, (size_t)length);
    else
        c->is_closed = length == 0 || errno != EINTR;
}

static void consume(Text *text, const char *end)
{
    size_t taken = (size_t)(end - text->bytes);
    *text = (Text){text->bytes + taken, text->length - taken, text->capacity - taken};
}

/* The length that a header announces, or -1. Whatever else it holds is passed over, such as the
 * rest of a message that was longer than it said. */
static long announced_length(const char *header, const char *end)
{
    enum { LONGEST = 1 << 28 };
    static const char FIELD[] = "Content-Length:";
    long length = -1;
    for (const char *at = header; at + strlen(FIELD) < end; at++)
        if (strncasecmp(at, FIELD, strlen(FIELD)) == 0)
            length = strtol(at + strlen(FIELD), NULL, 10);
    return length <= LONGEST ? length : -1;
}

json_t *rpc_next(Connection *c)
{
    for (;;) {
        const char *header = text_string(&c->unread);
        const char *gap = memmem(header, c->unread.length, "\r\n\r\n", 4);
        if (!gap)
            return NULL;
        const char *body = gap + 4;
        long length = announced_length(header, gap);
        if (length > header + c->unread.length - body)
            return NULL;
        consume(&c->unread, length < 0 ? body : body + length);
        json_error_t error = {.text = "the header gives no usable Content-Length"};
        json_t *message =
            length < 0 ? NULL
                       : json_loadb(body, (size_t)length, JSON_ALLOW_NUL | JSON_DECODE_ANY, &error);
        if (message)
            return message;
        rpc_refuse(NULL, RPC_PARSE_ERROR, error.text);
    }
}

/* ---- Members ---- */

json_t *json_at(json_t *value, const char *path)
{
    EACH (key, string_split(path, "."))
        value = json_object_get(value, key);
    return value;
}

const char *json_string_at(json_t *value, const char *path)
{
    const char *string = json_string_value(json_at(value, path));
    if (!string)
        fatal_error("`%s` must be a string", path);
    return string;
}

int json_count_at(json_t *value, const char *path)
{
    json_t *number = json_at(value, path);
    json_int_t count = json_integer_value(number);
    if (!json_is_integer(number) || count < 0)
        fatal_error("`%s` must be a whole number from 0 up", path);
    return count < INT_MAX / 2 ? (int)count : INT_MAX / 2;
}

void rpc_warn(const char *message)
{
    enum { MESSAGE_WARNING = 2 };
    rpc_notify("window/showMessage",
               json_pack("{si so}", "type", MESSAGE_WARNING, "message", json_text(message)));
}
