/* The test blocks of a program: whatever follows a line `-- ==` in a comment at the margin. */
#pragma once

#include "driver/values.h"
#include "frontend/syntax/ast.h"
#include "support/diagnostic.h"

/* Values or a script between braces, or else in a file. A random input has no bytes. */
typedef struct {
    Dataset values;
    const Source *script; /* padded, so that its positions are those of the program */
    const char *path;     /* as it is written, from the program's directory */
} TestData;

typedef enum { EXPECT_SUCCESS, EXPECT_OUTPUT, EXPECT_ORACLE, EXPECT_ERROR } Expectation;

typedef struct {
    Location location;
    const char *entry;
    const char *name; /* as given, or else made from its input; unique for its entry */
    int position;     /* in its block, from 0 */
    Strings tags;     /* the words before `input`, such as `compiled`, `random` and `script` */
    TestData input;
    Expectation expectation;
    TestData output;
    const char *error; /* a pattern */
} TestCase;

typedef VEC(TestCase) TestCases;

typedef struct {
    Strings tags;
    const char *error; /* a pattern for the compiler's message, if it must refuse the program */
    Strings warnings;  /* patterns */
    TestCases cases;
    Strings properties;
    VEC(WrittenName) mentions; /* of entry points, after `entry:` and `property:` */
} TestSpec;

/* `margin` starts each line of a block: "--" in a program, "" in a file of blocks alone. A
 * malformed block is a user error. */
TestSpec test_spec_parse(const Source *source, const char *margin);

/* Whether the POSIX extended regular expression matches any part of the text. */
bool pattern_matches(const char *pattern, const char *text);
