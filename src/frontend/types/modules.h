/* The module language, which the checker evaluates. See Note [No modules] and Note [Seals].
 *
 * Module types and functors are closures over their syntax, evaluated anew at each use, so that
 * each use makes new abstract types. The first evaluation checks everything. The later ones, and
 * those of the prelude, are trusted: they connect names, and leave each value unchecked until it is
 * used. */
#pragma once

#include "frontend/types/checked.h"
#include "frontend/types/index.h"
#include "frontend/types/steps.h"

/* The evaluation of one file. */
typedef struct World {
    /* The module of the file that the term imports. */
    Module *(*import)(struct World *world, const ModuleTerm *import);
    const Module *intrinsics;
    NameIndex *index;
    int applications;   /* of functors */
    int failures;       /* how many declarations have failed, */
    Diagnostics errors; /* and why, unless only for using another that did */
} World;

typedef struct {
    World *world;
    bool trusted;
} Evaluation;

/* The world's, but what is evaluated again declares nothing new. */
NameIndex *evaluation_index(Evaluation e);

/* Evaluates a file into the module of its scope. If it is the program's own, `definitions` receives
 * its values; otherwise that is null. */
void modules_evaluate_file(Evaluation e, Scope *scope, Declarations file, Definitions *definitions);

Module *modules_apply(Evaluation e, const Module *functor, const Module *argument,
                      Location location);

/* Enters a declaration or a specification among those of its module, unless its name is taken. */
void refuse_duplicate(StringMap declared[NAMESPACE_COUNT], const Declaration *declaration);

/* What the module type shows of a module that is still to be given. */
Module *signature_evaluate(Evaluation e, const Scope *scope, const Signature *signature);

/* The scope in which a functor's body, or its type's result, sees the view of its parameter. */
const Scope *scope_with_parameter(const Scope *scope, WrittenName name, Module *view);

/* Makes the module the implementation of the view, and checks that it is fit to be. */
void signature_match(Evaluation e, Module *view, const Module *module, Location location);
