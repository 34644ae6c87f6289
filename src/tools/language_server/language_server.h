/* What editors ask of the compiler. */
#pragma once

/* Serves standard input and output until the client leaves. Gives the exit status. */
int language_server_run(void);

/* What a hover would show at this line and byte column, and where a name there is defined. */
const char *query_text(const char *path, int line, int column);
