/* JSON-RPC as the Language Server Protocol frames it, on standard input and output. */
#pragma once

#include "support/json.h"

typedef struct {
    Text unread;
    bool is_closed; /* the input has ended */
    int requests;   /* that have been sent */
} Connection;

typedef enum {
    RPC_PARSE_ERROR = -32700,
    RPC_INVALID_REQUEST = -32600,
    RPC_METHOD_NOT_FOUND = -32601,
    RPC_INTERNAL_ERROR = -32603,
    RPC_NOT_INITIALISED = -32002,
    RPC_REQUEST_FAILED = -32803,
} RpcError;

/* Reads what has come, waiting for some. */
void rpc_fill(Connection *connection);

/* The next whole message that has been read, or null. Malformed ones are answered and skipped. */
json_t *rpc_next(Connection *connection);

/* A null id or result is JSON's null. */
void rpc_reply(json_t *id, json_t *result);
void rpc_refuse(json_t *id, RpcError code, const char *message);
void rpc_notify(const char *method, json_t *params);

/* A request whose answer is of no interest. */
void rpc_request(Connection *connection, const char *method, json_t *params);

/* The member at a path such as "range.start.line", or null. */
json_t *json_at(json_t *value, const char *path);

/* Likewise. That it is missing or of another type is a fatal error. */
const char *json_string_at(json_t *value, const char *path);
int json_count_at(json_t *value, const char *path);

/* For the editor to show to its user. */
void rpc_warn(const char *message);
