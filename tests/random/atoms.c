#include "grammar.h"

/* clang-format off */
static const Production ATOM_ROWS[] = {
    {1, "B", "1B"},
    {1, "bool", "true"},
    {24, "T", "{?T}"},
    {2, "S", "{+S}"},
    {2, "B", "CB"},
    {1, "I", "0I"},
    {1, "I", "I.highest - CI"},
    {1, "I", "I.lowest"},
    {1, "i64", "4294967296i64 + C"},
    {1, "I", "I.i64 N"},
    {8, "B", "B.i64 {?index N}"},
    {8, "I", "I.J {?J}"},
    {20, "I", "I.i64 ({digest U} {?U})"},
    {8, "F", "F.i64 ({digest U} {?U} & 15)"},
    {8, "F", "F.sum {?[N]F}"},
    {6, "E", "{+E}"},
    {2, "E", "- 0.CE"},
    {1, "E", "[0, -0, E.nan, E.inf, E.lowest, E.epsilon, -1, 0.5][C % 8] : E"},
    {1, "E", "0E"},
    {6, "E", "E.D {?D}"},
    {12, "E", "E.i64 ({digest U} {?U} % 1000) * 0.37 - C"},
    {1, "bool", "false"},
    {16, "bool", "{digest U} {?U} % 3 == 1"},
    {6, "bool", "{?index N} < C"},
    {8, "T", "{?[P]T}[{index P}]"},
    {8, "T", "{?[P][R]T}[{index P}, {index R}]"},
    {6, "T", "{?(T,U)}.0"},
    {6, "T", "{?(U,T)}.1"},
    {6, "(T,U)", "({T}, {U})"},
    {1, "(opt(T))", "#none : opt(T)"},
    {2, "(opt(T))", "#some {T} : opt(T)"},
    {4, "(opt(T))", "if {bool} then #some {T} : opt(T) else #code {i32}"},
    {20, "[N]S", "{+[N]S}"},
    {20, "[N][M]S", "{+[N][M]S}"},
    {20, "[N][M][K]S", "{+[N][M][K]S}"},
    {1, "[N]T", "replicate N {T}"},
    {2, "[N]i64", "iota N"},
    {12, "[N](T,U)", "zip {[N]T} {[N]U}"},
    {3, "[N]T", "tabulate N (\\{X<N} -> {T})"},
    {8, "[N]T", "map (\\{X:U in N} -> {T};) {?[N]U}"},
    {8, "[N][M]T", "transpose {?[M][N]T}"},
    {8, "[N]T", "{?[N][P]T}[:, {index P}]"},

    {8, "index P", "{?index P}"},
    {1, "index P", "0i64"},
    {1, "index P", "P - 1i64"},
    {2, "index P", "P - 1 - {?index P}"},
    {2, "index P", "i64.max 0 ({?index P} - C)"},
    {2, "index P", "i64.min (P - 1) ({?index P} + C)"},
    {1, "index P", "({?index P} + 1) % P"},
    {1, "index P", "({?index P} - C) % P"},
    {1, "index P", "{?index P} / C"},
    {1, "index P", "{?index N} % P"},

    {2, "cut N", "N / 2i64"},
    {2, "cut N", "(N + 1i64) / 3"},
    {1, "cut N", "i64.min N C"},
    {1, "cut N", "i64.max 0 (N - C)"},
    {2, "cut N", "{i64} % (N + 1)"},

    {1, "part (M,[N]S)", "\\{H:[N]S} -> replicate M {S}"},
    {1, "part (M,[N]S)", "\\{H:[N]S} -> tabulate M (\\{X<M} -> {S})"},
    {3, "part (M,[N]S)", "\\{H:[N]S} -> map (\\{X:S in M} -> {S};) H[:M]"},
    {3, "part (M,[N]S)", "\\{H:[N]S} -> map (\\{X:S in M} -> {S};) H[N - M:]"},
    {4, "part (M,[N]B)", "\\{H:[N]B} -> map (+ {B}) H[:M]"},
    {4, "part (M,[N]B)", "\\{H:[N]B} -> map (* CB) H[N - M:]"},
    {2, "part (M,[N]S)", "\\{H:[N]S} -> copy (reverse H)[:M]"},
    {2, "part (M,[N]S)", "\\{H:[N]S} -> let Y = {i64} % (N - M + 1) in copy H[Y:Y + M]"},

    {3, "unary I", "I.$neg,not,abs,sgn$"},
    {2, "unary I", "\\X -> I.i32 (I.$popc,clz,ctz$ X)"},
    {2, "unary I", "\\X -> X $/,%,//,%%,**$ CI"},
    {3, "unary I", "\\X -> I.$mul_hi X,mul_hi (X - X * X),min X,max X$ (I.highest / CI + 1)"},
    {2, "unary I", "\\X -> X $<<,>>,I.>>>$ (CI & 7)"},
    {2, "binary I", "(I.$+,-,*,&,|,^$)"},
    {1, "binary I", "I.$mul_hi,min,max$"},
    {1, "binary I", "\\X Y -> X $<<,>>,I.>>>$ (Y & I.i32 (I.num_bits - 1))"},
    {1, "binary I", "\\X Y -> X $/,%,//,%%$ (if Y == 0 || Y == !0 then 3 else Y : I)"},
    {3, "unary E", "E.$neg,abs,sgn,ceil,floor,trunc,round,sqrt,rsqrt,recip$"},
    {4, "unary E", "E.$exp,log,sin,cos,tanh$"},
    {3, "unary E", "E.$cbrt,log2,log10,log1p,tan,asin,acos,atan,sinh,cosh,asinh,acosh,atanh,erf,erfc,"
                   "sinpi,cospi,tanpi,asinpi,acospi,atanpi$"},
    {4, "binary E", "(E.$+,-,*,/,%,**$)"},
    {1, "binary E", "E.$min,max,atan2,atan2pi,hypot,nextafter$"},
    {2, "binary E", "\\X Y -> X * {E} $+,-$ Y"},

    {1, "own T", "$id,opaque,opaque$ (copy {T})"},

    {1, "zero", "opaque 0i64"},
    {1, "zero", "N - opaque N : i64"},
    {1, "zero", "length (filter (> opaque N) (iota N))"},
    {1, "endless", "loop X = {i64} for Y < opaque (1i64 << 50) do X * X + Y"},
    {1, "endless", "(loop (X, Y) = ({i64}, opaque (1i64 << 50)) while Y > 0 do (X * X + Y, Y - 1)).0"},
    {1, "endless", "i64.sum (tabulate N (\\Z -> loop X = Z for Y < 1i64 << 50 do X * X + Y))"},

    {1, "vital T", "assert (" VITAL " {bool}) {T}"},

    {2, "places N", "iota N"},
    {2, "places N", "reverse (iota N)"},
    {2, "places N", "tabulate N (\\X -> 2 * X - 1)"},
    {2, "places N", "rotate C (iota N)"},
    {1, "places N", "tabulate N (\\X -> X / 2 + (X % 2 << 32))"},

    {6, "comm A", "((+), 0A)"},
    {1, "comm I", "((*), 1I)"},
    {1, "comm I", "((^), 0I)"},
    {1, "comm I", "((|), 0I)"},
    {1, "comm I", "((&), !0I)"},
    {2, "comm I", "(I.max, I.lowest)"},
    {2, "comm I", "(I.min, I.highest)"},
    {2, "comm I", "let X = {?I} in (\\(Y: I) Z -> Y + Z - X, X)"},
    {2, "comm F", "(F.max, 0F)"},
    {1, "comm E", "(\\(X: E) Y -> if E.isnan X || X > Y || (X == Y && 1 / X > 1 / Y) then X else Y,\n"
                  "E.lowest)"},
    {1, "comm bool", "((||), false)"},
    {1, "comm bool", "((&&), true)"},
    {2, "comm bool", "(\\(X: bool) Y -> X != Y, false)"},
    {4, "comm (T,U)", "let (G, V) = {comm T} let (H, W) = {comm U}\n"
                      "in (\\(X: (T,U)) (Y: (T,U)) -> (G X.0 Y.0, H X.1 Y.1), (V, W))"},
    {4, "comm (I,J)", "(\\(X: (I,J)) (Y: (I,J)) ->\n"
                      "if X.0 > Y.0 || (X.0 == Y.0 && X.1 < Y.1) then X else Y,\n"
                      "(I.lowest, J.highest))"},
    {1, "comm [N]T", "let (G, V) = {comm T}\n"
                     "in (\\(X: [N]T) (Y: [N]T) -> map2 G X Y, replicate N V)"},
    {1, "comm (opt(T))", "let (G, _) = {comm T}\n"
                         "in (\\(X: opt(T)) (Y: opt(T)) : opt(T) -> match (X, Y)\n"
                         "case (#some V, #some W) -> #some (G V W)\n"
                         "case (#code V, #code W) -> #code (V + W)\n"
                         "case (#none, _) -> Y case (_, #some _) -> Y case _ -> X,\n"
                         "#none : opt(T))"},
    {4, "monoid T", "{comm T}"},
    {2, "monoid I", "(\\(X: I) Y -> if Y == 0 then X else Y, 0I)"},
    {1, "monoid I", "(\\(X: I) Y -> if X == 1 then Y else X, 1I)"},
    {3, "monoid E", "(\\X Y -> if E.isnan Y then X else Y, E.nan)"},
    {8, "monoid (I,I)", "(\\(X: (I,I)) (Y: (I,I)) -> (X.0 * Y.0, X.1 * Y.0 + Y.1), (1I, 0I))"},
    {8, "monoid (bool,T)", "let (G, V) = {monoid T}\n"
                           "in (\\(X: (bool,T)) (Y: (bool,T)) ->\n"
                           "(X.0 || Y.0, if Y.0 then Y.1 else G X.1 Y.1), (false, V))"},
    {4, "monoid (T,U)", "let (G, V) = {monoid T} let (H, W) = {monoid U}\n"
                        "in (\\(X: (T,U)) (Y: (T,U)) -> (G X.0 Y.0, H X.1 Y.1), (V, W))"},
    {4, "monoid [N]T", "let (G, V) = {monoid T}\n"
                       "in (\\(X: [N]T) (Y: [N]T) -> map2 G X Y, replicate N V)"},
    {3, "monoid [N]I", "(\\(X: [N]I) (Y: [N]I) -> if all (== 0) Y then X else Y, replicate N 0I)"},
    {8, "monoid [2]I", "(\\(X: [2]I) (Y: [2]I) -> [X[0] * Y[0], X[1] * Y[0] + Y[1]], [1I, 0I])"},
    {8, "monoid (opt(T))", "(\\(X: opt(T)) (Y: opt(T)) -> match X case #none -> Y case _ -> X,\n"
                           "#none : opt(T))"},
    {1, "counted T", "let (G, V) = {comm T} in (\\(X: (i64,T)) (Y: (i64,T)) ->\n"
                     "let Z = X.0 + Y.0 in (Z * Z / Z, G X.1 Y.1), (0i64, V))"},
    {1, "counted T", "let (G, V) = {comm T} in (\\(X: (i64,T)) (Y: (i64,T)) ->\n"
                     "(assert (X.0 > 0 || Y.0 > 0) (X.0 + Y.0), G X.1 Y.1), (0i64, V))"},
    {4, "counted F", "(\\(X: (i64,F)) (Y: (i64,F)) -> (X.0 + Y.0,\n"
                     "(F.i64 X.0 * X.1 + F.i64 Y.0 * Y.1) / F.i64 (X.0 + Y.0)), (0i64, 0F))"},

    {1, "digest I", "i64.I"},
    {1, "digest bool", "i64.bool"},
    {1, "digest F", "\\(_: F) -> 1i64"},
    {1, "digest f16", "\\X -> if f16.isnan X then 7 else i64.u16 (f16.to_bits X)"},
    {1, "digest f32", "\\X -> if f32.isnan X then 7 else i64.u32 (f32.to_bits X) % 65521"},
    {1, "digest f64", "\\X -> if f64.isnan X then 7 else i64.u64 (f64.to_bits X) % 65521"},
    {1, "digest (T,U)", "\\(X: (T,U)) -> {digest T} X.0 + 3 * {digest U} X.1"},
    {1, "digest (opt(T))", "\\(X: opt(T)) -> match X\n"
                           "case #some Y -> {digest T} Y case #code Y -> i64.i32 Y case #none -> 5"},
    {2, "digest [N]T", "\\(X: [N]T) -> i64.sum (map {digest T} X)"},
    {2, "digest [N]T", "\\(X: [N]T) -> i64.sum (map2 (\\Y Z -> (Y + 1) * {digest T} Z) (iota N) X)"},
    {6, "digest [P]T", "\\(X: [P]T) -> {digest T} X[{index P}]"},
};
/* clang-format on */

const Productions ATOMS = {ATOM_ROWS, COUNT_OF(ATOM_ROWS)};
