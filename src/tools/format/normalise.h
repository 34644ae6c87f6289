/* Where the grammar has two spellings of one thing, the style has one. These are the only changes
 * that the formatter makes to a program's tokens:
 *
 *     [a, b,]                       =>  [a, b]
 *     let a = 1 in let b = 2 in c   =>  let a = 1 let b = 2 in c
 *     let f x = y                   =>  def f x = y        as a declaration
 *     def a + b = c                 =>  def (+) a b = c */
#pragma once

#include "frontend/syntax/concrete.h"

/* Rewrites the tree in place. */
void syntax_normalise(SyntaxNode *syntax);
