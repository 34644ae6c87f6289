#include "grammar.h"

const char PREAMBLE[] = "type opt 't = #none | #some t | #code i32\n"
                        "def " VITAL " (holds: bool) = holds";

/* A kink within a step of the point spoils the difference on that side only. `along 0` is computed
 * again, in the same map as its neighbours: `value` comes from other code, which may round
 * differently, and the small step would magnify that. */
const char SMOOTH_PREAMBLE[] =
    "def dot0 (x: f64) (y: f64) = x * y\n"
    "def dot1 x y = f64.sum (map2 dot0 x y)\n"
    "def dot2 x y = f64.sum (map2 dot1 x y)\n"
    "def dot3 x y = f64.sum (map2 dot2 x y)\n"
    "def step0 (h: f64) (x: f64) (d: f64) = x + h * d\n"
    "def step1 h x d = map2 (step0 h) x d\n"
    "def step2 h x d = map2 (step1 h) x d\n"
    "def step3 h x d = map2 (step2 h) x d\n"
    "def agree (along: f64 -> f64) (value: f64) (forward: f64) (reverse: f64) =\n"
    "  let near error x = f64.abs (x - forward) <= error * (f64.abs forward + value + 1)\n"
    "  let ys = map along [-1e-8, 0, 1e-8]\n"
    "  let tame = value < 1e30 && !(f64.abs forward > 1e3 * (value + 1))\n"
    "  in if !tame then (0, 0) else\n"
    "     ( assert (near 1e-9 reverse) reverse\n"
    "     , assert (any (\\i -> near 1e-4 ((ys[i + 1] - ys[i]) / 1e-8)) [0, 1]) forward )";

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
    {3, "unary I", "\\X -> I.$mul_hi,mul_hi,min,max$ X (I.highest / CI + 1)"},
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

static const Production COMPOUND_ROWS[] = {
    /* Scalars. */
    {8, "B", "{B} + {B}"},
    {4, "I", "{I} - {I}"},
    {4, "I", "{I} * {I}"},
    {1, "I", "{I} ^ {I}"},
    {1, "I", "{I} & {I}"},
    {1, "I", "{I} | {I}"},
    {1, "I", "-{I}"},
    {1, "I", "!{I}"},
    {1, "I", "I.abs {I}"},
    {1, "I", "{I} << ({I} & 7)"},
    {1, "I", "{I} >> ({I} & 7)"},
    {1, "I", "{I} / CI + {I} %% CI"},
    {1, "I", "{I} // CI + {I} % CI"},
    {2, "I", "let X = {I} in if X == 0 || X == !0 then {I} else {I} / X"},
    {1, "I", "let X = {I} in if X > 0 then {I} % X else {I} // ((X | 1) & !2)"},
    {3, "I", "I.i64 ({i64} / P + {i64} % R)"},
    {3, "I", "let X = {?index N} * P + {index P} in I.i64 (X / R * 5 + X % R)"},
    {1, "B", "B.min {B} {B}"},
    {1, "B", "B.max {B} {B}"},
    {2, "I", "I.J {J}"},
    {1, "I", "I.bool {bool}"},
    {3, "F", "F.min 99 ({F} * {F})"},
    {2, "F", "F.sqrt (0.5 + {F})"},
    {2, "F", "1 / (1 + {F})"},
    {3, "F", "F.u8 {u8}"},
    {8, "bool", "{I} < {I}"},
    {4, "bool", "{I} <= {I}"},
    {4, "bool", "{I} & 1 == 0"},
    {2, "bool", "{I} != {I}"},
    {1, "bool", "{[N]I} == {[N]I}"},
    {3, "bool", "{bool} && {bool}"},
    {3, "bool", "{bool} || !{bool}"},
    {2, "bool", "any (\\{X:U in N} -> {bool};) {[N]U}"},
    {4, "bool", "{index P} + C < {index R}"},
    {4, "bool", "I.i64 {index P} * CI - I.i64 N < {I} % CI"},
    {2, "I", "I.i64 (({index P} - C) / C + ({index R} - N) %% P + ({index P} - 1) // R)"},
    {2, "I", "I.J (J.i64 ({index P} * 50 - C))"},
    {1, "I", "I.i32 (I.popc {I} + J.clz {J})"},
    {1, "I", "I.i32 (I.ctz {I})"},
    {2, "I", "I.mul_hi {I} {I}"},
    {2, "I", "I.mul_hi {I} (I.highest / CI + 1)"},
    {1, "I", "I.mad_hi {I} {I} {I}"},
    {1, "I", "{I} I.>>> ({I} & I.i32 (I.num_bits - 1))"},
    {1, "I", "I.set_bit (C % I.num_bits) {I} (J.get_bit ({i32} & 7) {J})"},
    {1, "I", "I.sgn {I}"},
    {1, "B", "[3B, 0B, CB, 1B][{i64} & 3]"},
    {1, "S", "let X = {own [P]S} let Y = {index P} let X[Y] = {S} in X[Y]"},
    {1, "S", "let (G, V) = {monoid S} in last (scan G V {[P]S})"},
    {1, "I", "{I} ** CI"},
    {1, "index P", "{i64} % P"},
    {1, "index P", "if {bool} then {index P} else {index P}"},
    {1, "index P", "({index P} + {index P}) / 2"},
    {1, "index P", "i64.max 0 (i64.min (P - 1) {i64})"},
    {1, "places N", "tabulate N (\\{X<N} -> if {bool} then X else -1)"},
    {1, "places N", "let X = {[N]bool}\n"
                    "in map2 (\\Y Z -> if Y then Z - 1 else -1) X (scan (+) 0 (map i64.bool X))"},

    /* Bindings and control. */
    {20, "(T,U)", "({T}, {U})"},
    {20, "(T,U)", "let {X=[N]S}\nin ({T}, {U})"},
    {8, "(opt(T))", "if {bool} then #some {T} : opt(T) else #none"},
    {4, "T", "let {X=U}\nin {T}"},
    {5, "T", "let {X=[N]U}\nin {T}"},
    {2, "T", "let {X=T}\nin {T}"},
    {1, "T", "let Z = {(T,U)} let ({X:T}, {Y:U}) = Z\nin {T}"},
    {4, "T", "if {bool}\nthen {T}\nelse {T}"},
    {1, "T", "match {(opt(U))}\ncase #some {X:U} -> {T};\ncase #code {Y:i32} -> {T};\ncase _ -> {T}"},
    {1, "T", "match {I} & 3\ncase 0 -> {T}\ncase 2 -> {T}\ncase _ -> {T}"},
    {3, "T", "loop {X=T} for {Y<N} < N do\n{T}"},
    {1, "T", "#[unroll] loop {X=T} for {Y<2} < 2 do\n{T}"},
    {1, "T", "let Z = {[N]U} in loop {X=T} for {Y:U in N} in Z do\n{T}"},
    {1, "T", "let Z = {T} in (loop ({X:T in 3}, Y) = (Z, 0i32) while Y < 3 && {bool} do\n"
             "({T}, Y + 1)).0"},
    {1, "T", "let Z = ({T}, {T}) in (loop ({X:T}, {Y:T}) = Z for {W<N} < N do\n(Y, {T})).0"},
    {1, "T", "let G {X:U in 2} : T = {T};\nin if {bool} then G {U} else #[noinline] G {U}"},
    {1, "T", "let G [{V<=N}] {X:[V]U} : T = {T};\nin #[noinline] G {[N]U}"},
    {1, "T", "let G {W:[N]U} = filter (\\{Z:U in N} -> {bool};) W let Y = #[noinline] G {[N]U}\n"
             "let [{V<=N}] {X:[V]U} = Y\nin {T}"},
    {2, "[P]T", "let G (X: *[P]T) (Y: i64) (Z: T) : *[P]T = X with [Y] = Z\n"
                "in #[noinline] G (copy {[P]T}) {index P} {T}"},
    {2, "T", "copy {^T}"},
    {1, "T", "let Y = copy {^[C]U} let {X:[C]U} = Y\nin {T}"},
    {1, "T", "opaque {T}"},
    {1, "T", "let Z = {i8} & 3 in loop {X=T} for W < Z do let {Y:i8 in 3} = W in\n{T}"},
    {1, "T", "let Z = {i64} % 4 let {V<=3} = Z in loop {X=T} for {Y<V} < V do\n{T}"},
    {1, "T", "assert ({index P} < P) {T}"},
    {1, "T", "let X = <%one = {T}, two = {U}%> in (X with one = {T}).one"},
    {3, "T", "{[P]T}[{index P}]"},
    {2, "T", "let Y = {i64}\n"
             "in if 0 <= Y && Y < N then let {X:index N} = Y in {[N]T}[X]; else {T}"},
    {1, "T", "if N == 0 then {T} else let {X:index N} = N - 1 in {T}"},

    /* Long work in code that never runs. */
    {1, "T", "let Z = {zero} in loop {X=T} for Y < Z do\n"
             "let W = {endless} in if W == Y then X else {T}"},
    {1, "I", "let Z = {zero} in loop X = {I} for Y < Z do X * 3 + I.i64 ({endless} + Y)"},
    {1, "[N]I", "let Z = map (\\X -> X + I.i64 {endless}) {[M]I}[:{zero}] in take N (Z ++ {[N]I})"},
    {1, "[N]I", "let Z = {zero} in map (\\X -> if Z > 0 then X + I.i64 {endless} else X) {[N]I}"},

    /* Loops that pass on a view of their parameter. */
    {2, "[N]T", "loop {X=[N]T} for {Y<M} < M do if {bool} then reverse X else {[N]T}"},
    {2, "T", "let Z = ({[N]U}, {T}) in (loop ({X:[N]U}, {Y:T}) = Z for {W<M} < M do\n"
             "(reverse X, {T})).1"},
    {1, "S", "let Z = ({[N]U}, {S}) in (loop (G, H) = Z for {W<C} < C do\n"
             "let [{V<=N}] {X:[V]U} = G let {Y:S} = H in (G[i64.min V 1:], {S})).1"},
    {1, "T", "let Y = loop Z = {[N]U} for {W<2} < 2 do\n"
             "if {bool} then Z[::-2] else Z[1 % (length Z + 1):];\n"
             "let [{V<=N}] {X:[V]U} = Y\nin {T}"},
    {3, "[N][M]T", "let Z = {i64} % 3 in (loop X = {[N][M]T} for Y < 2 * Z do\n"
                   "if Y == 1 then transpose (reverse X) else transpose X) :> [N][M]T"},
    {8, "[N][N]T", "loop {X=[N][N]T} for {Y<C} < C do if {bool} then transpose X else {[N][N]T}"},
    {2, "[P]S", "let W = copy {[P]S} in loop {X:*[P]S} = W for {Y<C} < C do\n"
                "let (V, Z) = ({index P}, {S}) in reverse (X with [V] = Z)"},

    /* Modules. */
    {2, "S", "`module L = <% type t = S def c: t = {S} def f {X:S} {Y:I} : t = {S} %>`"
             "L.f (if {bool} then L.c else {S}) {I}"},
    {2, "[N]S", "`module type Q = <% type t val op: t -> t -> t val ne: t\n"
                "val wrap: S -> t val unwrap: t -> S %>\n"
                "module L (Z: Q) = <% def run X = map Z.unwrap (scan Z.op Z.ne (map Z.wrap X)) %>\n"
                "module O = L <% type t = (S,bool) def ne = ({S}, false) def unwrap (X: t) = X.0\n"
                "def op (X: t) (Y: t) = if Y.1 then Y else X def wrap {Y:S in N} = ({S}, true) %>`"
                "O.run {[N]S}"},
    {2, "I", "`module L (Z: integral) = <% open Z def f (X: t) Y = max X Y * i32 C - (X ^ Y) %>\n"
             "module O = L I`O.f {I} {I}"},
    {1, "[N]S", "`module L: <% type t [l] val make [l]: [l]I -> t [l] val read [l]: t [l] -> [l]S %> =\n"
                "<% type t [l] = [l](I,i64) def make X = zip X (indices X)\n"
                "def read [{V<=N}] (Z: t [V]) = let {X:[V](I,i64)} = Z in {[V]S} %>`"
                "L.read (L.make {[N]I})"},

    /* Sizes that are computed, which inside a map make it irregular. */
    {2, "T", "let Y = filter (\\{Z:U in N} -> {bool};) {[N]U}\n"
             "let [{V<=N}] {X:[V]U} = Y\nin {T}"},
    {3, "I", "let Y = filter (\\{Z:U in N} -> {bool};) {[N]U}\n"
             "let [{V<=N}] {X:[V]U} = Y\nin I.i64 ({digest [V]T} {[V]T})"},
    {1, "I", "let (Y, Z) = partition (\\{W:U in N} -> {bool};) {[N]U}\n"
             "in I.i64 ({digest [N]U} (sized N (Y ++ Z)) + length Y)"},
    {2, "T", "let Y = {i64} % 5 let {V<=4} = Y let {X=[V]U}\nin {T}"},
    {3, "I", "let Y = {index P} let {V<=P} = Y + 1\nin I.i64 ({digest [V]U} {[V]U})"},
    {2, "T", "let Y = {[P]U}[{index P}:] let [{V<=P}] {X:[V]U} = Y\nin {T}"},
    {2, "I", "let Y = {[P]U}[:{index P}] let [{V<=P}] {X:[V]U} = Y\n"
             "in I.i64 ({digest [V]U} {[V]U})"},
    {1, "T", "let Y = {[N]U}[::C] let [{V<=N}] {X:[V]U} = Y\nin {T}"},
    {1, "T", "let Y = {[N]U} ++ {[M]U} let [{V<=N+M}] {X:[V]U} = Y\nin {T}"},
    {1, "T", "let Y = flatten {[N][M]U} let [{V<=N*M}] {X:[V]U} = Y\nin {T}"},
    {1, "T", "let Y = if {bool} then {[N]U} else {[M]U} let [{V<=N+M}] {X:[V]U} = Y\nin {T}"},
    {1, "T", "let Y = loop Z = {[N]U} for {W<2} < 2 do filter (\\{G:U in N} -> {bool};) Z\n"
             "let [{V<=N}] {X:[V]U} = Y\nin {T}"},

    /* Irregular nests. */
    {2, "[N]T", "map (\\{X:i64 in N} -> let Y = X % 6 let {V<=5} = Y let {Z=[V]U}\n"
                "in {T};) {[N]i64}"},
    {2, "[N]S", "map (\\{X:i64 in N} -> let Y = X % (M + 1) let {V<=M} = Y\n"
                "let (G, W) = {monoid S} in reduce G W {[V]S};) {[N]i64}"},
    {2, "[N]S", "tabulate N (\\{X<N} -> let {V<=N} = X let (G, W) = {monoid S}\n"
                "let Z = scan G W {[V]S} let {Y:[V]S} = Z\nin reduce G W {[V]S})"},
    {2, "[N]S", "map (\\{X:[M]U in N} -> let Y = filter (\\Z -> {digest U} Z % 2 == 0) X\n"
                "let [{V<=M}] {Z:[V]U} = Y let (G, W) = {monoid S}\n"
                "in reduce G W (map (\\{H:U in V} -> {S};) Z)) {[N][M]U}"},
    {2, "[N]S", "let Z = {[M]U} in map (\\{X:i64 in N} -> let Y = Z[X % (M + 1):]\n"
                "let [{V<=M}] {H:[V]U} = Y let (G, W) = {monoid S}\n"
                "in reduce G W {[V]S};) {[N]i64}"},
    {2, "[N]I", "map (\\{X:i64 in N} -> let Y = X % 4 let {V<=3} = Y\n"
                "in I.sum (tabulate V (\\{Z<V} -> let {W<=4} = Z + 1 in I.sum {[W]I}));) {[N]i64}"},
    {2, "[N][M]T", "map (\\{X:i64 in N} -> let Y = X % 6 let {V<=5} = Y\n"
                   "in scatter (copy {[M]T}) {places V} {[V]T};) {[N]i64}"},
    {2, "[N][M]T", "map (\\{X:i64 in N} -> let Y = X % 6 let {V<=5} = Y let {Z=[V]U}\n"
                   "in {[M]T};) {[N]i64}"},

    /* Reductions and scans. */
    {6, "T", "let (G, V) = {monoid T}\nin reduce G V {[N]T}"},
    {2, "T", "let (G, V) = {comm T}\nin reduce_comm G V {[N]T}"},
    {5, "S", "let (G, V) = {monoid S}\nin reduce G V (map (\\{X:U in N} -> {S};) {[N]U})"},
    {2, "S", "let (G, V) = {monoid S}\nin reduce G V (flatten {[N][M]S})"},
    {3, "A", "A.sum (map2 (*) {[N]A} {[N]A})"},
    {10, "[N]T", "let (G, V) = {monoid T}\nin scan G V {[N]T}"},
    {6, "[N]T", "let (G, V) = {monoid T}\nin map (reduce G V) {[N][M]T}"},
    {6, "[N][M]T", "let (G, V) = {monoid T}\nin map (scan G V) {[N][M]T}"},
    {5, "[N]T", "map (\\{X:[M]S in N} ->\n"
                "let (G, V) = {monoid S} let {Y:[M]S} = scan G V X\n"
                "let (H, W) = {monoid S} let H = reduce H W {[M]S} let {Z:S} = H\nin {T};) {[N][M]S}"},
    {6, "[N][M]T", "map (\\{X:[M]S in N} ->\n"
                   "let (G, V) = {monoid S} let {Y:S} = reduce G V X\n"
                   "let {W=[M]U}\nin map (\\{Z:U in M} -> {T};) W) {[N][M]S}"},

    /* Operators that must not meet two neutral elements. */
    {2, "S", "let (G, V) = {counted S} let X = reduce_comm G V (map (\\Y -> (1, Y)) {[N]S})\n"
             "in if X.0 == N then X.1 else {S}"},
    {6, "F", "(reduce_comm (\\(X: (F,F)) Y -> (X.0 + Y.0, (X.0 * X.1 + Y.0 * Y.1) / (X.0 + Y.0))) (0, 0)\n"
             "(map (\\{Z:F in N} -> (1 + {F}, Z);) {[N]F})).1"},
    {2, "[N]S", "let (G, V) = {counted S} in map2 (\\X Y -> if X.0 > 0 then X.1 else Y)\n"
                "(scan G V (map (\\Y -> (2, Y)) {[N]S})) {[N]S}"},
    {2, "[N]S", "let (G, V) = {counted S} in map (\\X -> let Y = reduce G V (zip (rep 1) X)\n"
                "in if Y.0 == M then Y.1 else V.1) {[N][M]S}"},
    {2, "[N]S", "let (G, V) = {counted S} in map (\\X -> if X.0 > 0 then X.1 else V.1)\n"
                "(hist G V N {[M]i64} (map (\\Y -> (1, Y)) {[M]S}))"},

    /* Maps. */
    {14, "[N]T", "map (\\{X:U in N} ->\n{T};) {[N]U}"},
    {10, "[N]T", "map (\\{X:[M]S in N} ->\n{T};) {[N][M]S}"},
    {6, "[N]T", "map2 (\\{X:U in N} {Y:S} ->\n{T};) {[N]U} {[N]S}"},
    {10, "[N]T", "tabulate N (\\{X<N} ->\n{T})"},
    {8, "[N][M]T", "tabulate_2d N M (\\{X<N} {Y<M} ->\n{T})"},
    {6, "[N]I", "map {unary I} {[N]I}"},
    {10, "[N]I", "map2 {binary I} {[N]I} {[N]I}"},
    {1, "binary I", "\\X Y -> {unary I} ({binary I} X Y)"},
    {1, "[N]T", "#[sequential] map (\\{X:U in N} -> {T};) {[N]U}"},
    {1, "[N]T", "#[sequential_inner] map (\\{X:U in N} -> {T};) {[N]U}"},
    {1, "[N]T", "#[sequential_outer] map (\\{X:U in N} -> {T};) {[N]U}"},
    {3, "[N][M]T", "map (\\{X:[M]T in N} -> loop {Y:[M]T} = X for {Z<K} < K do\n{[M]T};) {[N][M]T}"},
    {3, "[N][M]T", "map (\\{X:U in N} -> if {bool}\nthen {[M]T}\nelse {[M]T};) {[N]U}"},

    {4, "[N]T", "let {X=[N]S} let {Y=[N]U}\nin map2 (\\{Z:S in N} {W:U} -> {T};) X Y"},
    {6, "[N]T", "let {X=[N]S} let (G, V) = {monoid S} let W = reduce G V X let {Y:S} = W\n"
                "in map (\\{Z:S in N} -> {T};) X"},
    {4, "[N]T", "let (G, V) = {monoid S} let W = scan G V {[N]S} let {X:[N]S} = W\n"
                "in map (\\{Z:S in N} -> {T};) X"},
    {6, "[N][M]T", "let {X=[N][M]S}\n"
                   "in map (\\{Y:[M]S in N} -> map (\\{Z:S in M} -> {T};) Y) X"},

    /* Stencils. */
    {4, "[N]T", "let Z = {[N]S} in tabulate N (\\{W<N} ->\n"
                "let G = Z[{index N}] let {X:S} = Z[i64.max 0 (W - 1)] let {Y:S} = G\nin {T})"},
    {3, "[N]B", "let Z = {[N]B} in tabulate N (\\{W<N} ->\n"
                "(if W > 0 then Z[W - 1] else {B}) + (if W + C < N then Z[W + C] else {B}))"},
    {3, "[N]T", "let Z = {[N]U}\n"
                "in map2 (\\{X:U in N} {Y:U} -> {T}) (rotate (-1) Z) (rotate C Z)"},
    {8, "[N][M]B", "let Z = {[N][M]B} in tabulate_2d N M (\\{X<N} {Y<M} ->\n"
                   "Z[{index N}, Y] + 2 * Z[X, {index M}] + Z[{index N}, {index M}])"},

    /* Contractions. */
    {8, "[N][M]A", "let (V, W) = ({[N][K]A}, {[K][M]A})\n"
                   "in map (\\{X:[K]A in N} -> map (\\{Y:[K]A in M} ->\n"
                   "A.sum (map2 (\\{G:A in K} H -> G * H) X Y)) (transpose W)) V"},
    {6, "[N][M]S", "let (V, W) = ({[N][K]A}, {[M][K]I}) let Z = {monoid S}\n"
                   "in map (\\{X:[K]A in N} -> map (\\{Y:[K]I in M} ->\n"
                   "reduce Z.0 Z.1 (map2 (\\{G:A in K} {H:I} -> {S}) X Y)) W) V"},
    {4, "[N][M]B", "let (V, W) = ({[N][K]B}, {[K][M]B}) in tabulate_2d N M (\\{X<N} {Y<M} ->\n"
                   "{B} + (loop Z = {B} for {G<K} < K do Z + V[X, G] * W[G, Y]))"},
    {3, "[N]A", "let Z = {[M]A} in map (\\X -> A.sum (map2 (*) X Z)) {[N][M]A}"},
    {3, "[N]S", "let Z = {[M]U} let (G, V) = {monoid S}\n"
                "in map (\\{X:A in N} -> reduce G V (map (\\{Y:U in M} -> {S};) Z)) {[N]A}"},

    /* Histograms and scatters. */
    {5, "[N]T", "let (G, V) = {comm T}\n"
                "in hist G V N (map (\\X -> X % (N + 2) - 1) {[M]i64}) {[M]T}"},
    {3, "[N]T", "let (G, V) = {comm T}\nin reduce_by_index (copy {[N]T}) G V {[M]i64} {[M]T}"},
    {2, "[N][M]T", "let (G, V) = {comm T}\n"
                   "in reduce_by_index_2d (copy {[N][M]T}) G V\n"
                   "(map (\\X -> (X % (N + 1), X / 2 % (M + 1))) {[K]i64}) {[K]T}"},
    {2, "[N][M]T", "let (G, V) = {comm T} in map (\\{X:[K]i64 in N} ->\n"
                   "hist G V M X {[K]T};) {[N][K]i64}"},
    {2, "[N][M]T", "map (\\{X:[M]T in N} -> scatter (copy X) {places K} {[K]T};) {[N][M]T}"},
    {6, "[N]T", "scatter (copy {[N]T}) {places M} {[M]T}"},
    {1, "[N]T", "spread N {T} {places M} {[M]T}"},
    {2, "[N][M]T", "scatter_2d (copy {[N][M]T}) (zip {places K} {[K]i64}) {[K]T}"},

    /* Updates in place. */
    {4, "[P]T", "let X = {own [P]T} let X[{index P}] = {T} in X"},
    {3, "[N][P]T", "let X = {own [N][P]T} let X[:, {index P}] = {[N]T} in X"},
    {3, "[P][R]T", "let X = {own [P][R]T} let X[{index P}, {index R}] = {T} in X"},
    {2, "[N]T", "let X = {own [N]T} let X[:N / 2] = {[N]T}[N - N / 2:] :> [N / 2]T in X"},
    {2, "[P]T", "let X = {own [P]T} let Z = copy X[{index P}] let {Y:T} = Z\n"
                "let X[{index P}] = {T} let X[{index P}] = Y in X"},
    {4, "[N]T", "let W = copy {[N]T} in loop {X:*[N]T} = W for {Y<N} < N do\n"
                "let (V, Z) = copy ({index N}, {T}) in X with [V] = Z"},
    {2, "[N]T", "let W = copy {[N]T} in loop {X:*[N]T} = W for {Y<C} < C do\n"
                "let (V, Z) = copy ({places M}, {[M]T}) in scatter X V Z"},

    {3, "[P]T", "let W = map (\\{Y:U in P} -> {T};) {[P]U} let {X:*[P]T} = copy W\n"
                "let (V, Z, G) = copy ({index P}, {T}, {T})\n"
                "in (X with [V] = Z) with [0] = G"},
    {3, "[P]S", "let {X:*[P]S} = tabulate P (\\Y -> S.bool (Y % 2 == 0))\n"
                "let (V, Z) = ({index P}, {S}) in X with [V] = Z"},
    {3, "[N]S", "let W = map (\\{Y:U in N} -> {S};) {[N]U} let {X:*[N]S} = W\n"
                "let V = map (\\{Z:U in M} -> {S};) {?[M]U} let G = copy {places M}\n"
                "in scatter X G V"},
    {3, "[N]S", "let (V, W) = (copy {[N]S}, copy {[N]S})\n"
                "in (loop ({X:*[N]S}, {Y:*[N]S}) = (V, W) for {Z<N} < N do\n"
                "let G = {S} in (Y with [Z] = G, X)).0"},
    {3, "[N]S", "let W = copy {[N]S} in loop {X:*[N]S} = W for {Y<N} < N do\n"
                "let (G, V, Z) = ({bool}, {index N}, {S}) in if G then X with [V] = Z else X"},
    {4, "[N][M]S", "let W = copy {[N][M]S} in loop {X:*[N][M]S} = W for {Y<N} < N do\n"
                   "let V = tabulate M (\\{Z<M} -> {S}) in X with [Y] = V"},
    {3, "[N][M]S", "let W = copy {[M][N]S} in loop {X:*[N][M]S} = transpose W for {Y<M} < M do\n"
                   "let V = copy {[N]S} in X with [:, Y] = V"},

    /* Updates whose value reads what it replaces. */
    {4, "[N]S", "let H = {own [N]S} let Y = {cut N} let Z = {i64} % (N - Y + 1)\n"
                "let {X:*[N]S} = H let {V<=N} = Y in X with [Z:Z + V] = {part (V,[N]S)} X"},
    {8, "[N]S", "let H = {own [N]S} let Y = {cut N} let {V<=N} = Y let Z = {cut N} % (N - V + 1)\n"
                "let {W<=N} = Z let {X:*[N]S} = H\n"
                "in X with [0:V + W] = {part (V,[N]S)} X ++ {part (W,[N]S)} X"},
    {2, "[N]S", "let H = {own [N]S} let {V<=N} = (N + 1i64) / 2 let {X:*[N]S} = H\n"
                "in X with [::-2] = {part (V,[N]S)} X"},
    {3, "[N]S", "let H = {own [N]S} in loop {X:*[N]S} = H for {Y<N} < N do\n"
                "let {V<=3} = i64.min 3 (N - Y) in X with [Y:Y + V] = {part (V,[N]S)} X"},
    {3, "[P]S", "let H = {own [P]S} let W = copy {[P]S} let Y = {index P} let {V<=P} = Y\n"
                "let {X:*[P]S} = H let G = {part (V,[P]S)} X ++ [{S}] let Z = X with [{index P}] = {S}\n"
                "let W[:V + 1] = G in W with [P - 1] = Z[0]"},
    {3, "[P][M]S", "let H = {own [P][M]S} let (Y, Z, G) = ({index P}, {index P}, {cut M})\n"
                   "let {V<=M} = G let {X:[M]S} = H[Y] in H with [Z, M - V:] = {part (V,[M]S)} X"},
    {3, "[P][R]S", "let H = {own [P][R]S} let (Y, Z) = ({index R}, {index P})\n"
                   "let V = i64.min P R in H with [Z, :V] = map (\\{X:S in R} -> {S};) H[:V, Y]"},
    {3, "[N][M]S", "let H = {own [N][M]S} let Y = {cut N}\n"
                   "in H with [:] = map (\\{X:[M]S in N} -> {[M]S};) H[Y:] ++ H[:Y]"},
    {1, "own T", "$id,opaque,opaque$ (copy {T})"},
    {6, "part (M,[N]S)", "\\{H:[N]S} -> let Y = {cut M} let {V<=M} = Y let {W<=M} = M - Y\n"
                         "in ({part (V,[N]S)} H) ++ ({part (W,[N]S)} H)"},
    {2, "part (M,[N]S)", "\\{H:[N]S} -> let (G, V) = {monoid S} in scan G V ({part (M,[N]S)} H)"},
    {2, "part (M,[N]S)", "\\{H:[N]S} -> map (\\{X:S in M} -> {S};) ({part (M,[N]S)} H)"},

    /* Views and other arrays. */
    {2, "[P]i64", "let X = {i64} % 9 in sized P (X..X + C..<X + C * P)"},
    {2, "[N]T", "replicate N {T}"},
    {1, "[N]T", "sized N (flatten (replicate 1 {[N]T}))"},
    {1, "[N]T", "sized N (flatten ([{[N]T}] ++ {[M][N]T}))[:N]"},
    {1, "[N][M]i64", "unflatten (iota (N * M))"},
    {1, "[N][M]T", "unflatten (replicate (N * M) {T})"},
    {3, "[N]T", "reverse {[N]T}"},
    {3, "[N]T", "rotate ({i64} / 2) {[N]T}"},
    {1, "[N]T", "copy {[N]T}"},
    {1, "[N]T", "manifest {[N]T}"},
    {2, "[N]T", "take N ({[M]T} ++ {[N]T})"},
    {1, "[N]T", "let X = {[N]T} in sized N (X[N / 2:] ++ X[:N / 2])"},
    {1, "[N]T", "sized N (flatten (transpose [{[N]T}, {[N]T}]))[1::2]"},
    {2, "[N]T", "{[N][P]T}[:, {index P}]"},
    {2, "[N]T", "(unzip {[N](T,U)}).0"},
    {8, "[N](T,U)", "zip {[N]T} {[N]U}"},
    {10, "[N][M]T", "transpose {[M][N]T}"},
    {2, "[N][M]T", "unflatten (sized (N * M) (flatten {[M][N]T}))"},
    {3, "[N][M]T", "unflatten (map (\\{X:U in N*M} -> {T};) (flatten {[N][M]U}))"},
    {2, "[N][M]T", "{[N][M]T}[::-1, ::-1] :> [N][M]T"},
    {8, "[N][M][K]T", "map transpose {[N][K][M]T}"},
    {10, "[1]T", "[{T}]"},
    {20, "[2]T", "[{T}, {T}]"},
    {20, "[3]T", "[{T}, {T}, {T}]"},
    {10, "[3]B", "[3B, 0B, CB]"},
};

static const Production SPECIAL_ROWS[] = {
    /* Exact floats. */
    {8, "E", "{E} - {E}"},
    {8, "E", "{E} * {E}"},
    {8, "E", "{E} * {E} + {E}"},
    {4, "E", "{E} / {E}"},
    {2, "E", "{E} / CE"},
    {1, "E", "{E} ** CE"},
    {2, "E", "-{E}"},
    {14, "E", "{unary E} {E}"},
    {6, "E", "{binary E} {E} {E}"},
    {16, "[N]E", "map {unary E} {[N]E}"},
    {16, "[N]E", "map2 {binary E} {[N]E} {[N]E}"},
    {8, "[N]E", "map E.D {[N]D}"},
    {8, "[N]f16", "map f16.f64 {[N]f64}"},
    {2, "[N]E", "map E.I {[N]I}"},
    {2, "[N]I", "map I.E {[N]E}"},
    {1, "binary E", "\\X Y -> {unary E} ({binary E} X Y)"},
    {2, "E", "E.$fma,mad,lerp$ {E} {E} {E}"},
    {1, "E", "E.ldexp {E} {i32}"},
    {1, "E", "let X = {E} in E.copysign {E} (if E.isnan X then 1 else X)"},
    {4, "E", "E.D {D}"},
    {2, "E", "E.I {I}"},
    {4, "f16", "f16.f64 {f64}"},
    {1, "f16", "f16.from_bits {u16}"},
    {1, "f32", "f32.from_bits {u32}"},
    {1, "f64", "f64.from_bits {u64}"},
    {2, "F", "F.E (E.min 99 (E.abs {E}))"},
    {3, "I", "I.E {E}"},
    {2, "I", "I.i64 ({digest E} {E})"},
    {6, "bool", "{E} $<,<=,==,!=$ {E}"},
    {2, "bool", "!({E} $<,<=$ {E})"},
    {1, "bool", "$E.isnan,E.isinf,bool.E$ {E}"},

    /* Folds of them. To add 0 settles the sign of a zero, and small whole numbers add exactly. */
    {3, "E", "E.max E.lowest (E.maximum {[N]E}) + 0"},
    {4, "[N]E", "let X = {[N]E} let {Y:E} = E.min E.highest (E.minimum X) + 0\n"
                "in map (\\{Z:E in N} -> Z - Y + {E};) X"},
    {2, "[N]E", "map (\\X -> E.min E.highest X + 0) (scan E.min E.highest {[N]E})"},
    {2, "[N]E", "map (+ 0) (hist E.max E.lowest N {[M]i64} {[M]E})"},
    {2, "E", "E.f32 (f32.sum (map2 (\\X Y -> f32.i8 X * f32.i8 (Y %% 8)) {[N]i8} {[N]i8}) + 0)"},
    {2, "[N]E", "map (\\X -> E.f64 (X + 0)) (scan (+) 0 (map (\\X -> f64.i16 X / 8) {[N]i16}))"},

    {2, "I", "{I} $<<,>>,I.>>>$ {I}"},

    /* Segments of any length. */
    {2, "T", "let (_, _, _, Y) = flatmap' (\\{Z:U in N} -> let G = {i64} % 4 let {W<=3} = G\n"
             "in {[W]S};) {[N]U} let [{V<=N*3}] {X:[V]S} = Y\nin {T}"},
    {3, "I", "let (G, H, W, Y) = flatmap' (\\{Z:[M]S in N} -> filter (\\{X:S in M} -> {bool};) Z)\n"
             "{[N][M]S} let [{V<=N*M}] {X:[V]S} = Y\n"
             "in I.i64 ({digest [V]S} X + {digest [V]bool} (sized V H) + {digest [N]i64} (map2 (*) G W))"},
    {3, "[N]S", "let (G, _, W, Y, H) = flatmap (\\{Z:U in N} -> let X = {i64} % 3 let {V<=2} = X\n"
                "in ({[V]S}, {S});) {[N]U} in map3 (\\X Z V -> if X > 0 then Y[Z + X - 1] else V) G W H"},

    /* Recursion. */
    {2, "S", "`def L (Z: i64) {X:S in 4} {Y:B} : S = if Z <= 0 then X else L (Z - 1) {S} {B}`"
             "L ({i64} % 4) {S} {B}"},
    {1, "S", "`def L (Z: i64) {X:S in 7} : S = if Z <= 0 then {S} else\n"
             "let G = (L (Z - 1) X, L (Z - 2) {S}) let ({Y:S}, {W:S}) = G in {S}`L ({i64} % 4) {S}"},
    {1, "S", "`def L 't (G: t -> t -> t) (V: t) (X: []t) (Y: i64) (Z: i64) : t =\n"
             "match Z - Y case 0 -> V case 1 -> X[Y]\n"
             "case W -> G (L G V X Y (Y + W / 2)) (L G V X (Y + W / 2) Z)`"
             "let (G, V) = {monoid S} in L G V {[N]S} 0 N"},
    {2, "[N]S", "`def L [{V<=N}] (Z: i64) {X:[V]S in 3} : [V]S = if Z <= 0 then X else\n"
                "let G = L (Z - 1) {[V]S} let {Y:[V]S} = G in {[V]S}`L ({i64} % 3) {[N]S}"},
    {1, "[N]S", "`def L [{V<=N}] (Z: i64) {X:*[V]S in 3} : *[V]S = if Z <= 0 || V == 0 then X else\n"
                "let G = {S} in L (Z - 1) (X with [Z % V] = G)`L ({i64} % 4) (copy {[N]S})"},
};

/* Most are right at most indices, and wrong at an edge. */
static const Production RISK_ROWS[] = {
    {2, "index P", "{index P} + 1"},
    {2, "index P", "{index P} - 1"},
    {2, "index P", "{index R}"},
    {1, "index P", "P - {index P}"},
    {1, "index P", "{index P} * 2"},
    {1, "index P", "i64.min P ({index P} + C)"},
    {1, "index P", "({index P} - C) %% P"},
    {1, "index P", "{i64} % (P + 1)"},
    {1, "T", "{[N]T}[{index P}]"},
    {1, "T", "{[N]T}[N / 2]"},
    {1, "T", "let X = {i64} % 7 - 1 in if X < N then {[N]T}[X] else {T}"},
    {1, "T", "let X = {i64} % 7 - 1 in if 0 <= X && X <= N then {[N]T}[X] else {T}"},
    {1, "T", "assert {bool} {T}"},
    {2, "vital T", "let X = {vital T} in if {bool} then X else X"},
    {2, "vital T", "if {vital bool} then {T} else {T}"},
    {1, "vital T", "if {bool} then {vital T} else {T}"},
    {4, "vital bool", "let X = {I} let Y = assert (" VITAL " {bool}) X in X $==,<=,<$ Y"},
    {4, "vital bool", "{vital bool} $&& false,|| true$"},
    {4, "vital I", "{vital I} $* 0,& 0,% 1,+ 1$"},
    {4, "vital I", "let X = {I} in assert (" VITAL " {bool}) X $-,^$ X"},
    {4, "vital I", "I.bool {vital bool}"},
    {4, "vital I", "loop X = {I} for {Y<N} < N do X + {vital I}"},
    {4, "vital (T,U)", "({T}, {vital U})"},
    {8, "vital [N]T", "map (\\{X:U in N} -> {vital T};) {[N]U}"},
    {2, "I", "{I} / {I}"},
    {2, "I", "I.i64 ({i64} % N)"},
    {2, "[N]T", "take N {[M]T}"},
    {2, "[N]T", "sized N {[M]T}"},
};

static const Production CURVE_ROWS[] = {
    {8, "F", "F.min 99 ({F} * {F})"},
    {4, "F", "{F} / (1 + {F})"},
    {2, "F", "2 + F.sin {F} * F.cos {F}"},
    {2, "F", "F.exp (-{F})"},
    {2, "F", "F.log (2 + {F})"},
    {2, "F", "F.tanh {F}"},
    {1, "F", "F.atan2 {F} (1 + {F})"},
    {1, "F", "F.hypot (1 + {F}) {F}"},
    {1, "F", "(0.5 + {F}) ** F.min 2.5 {F}"},
    {1, "F", "F.lgamma (3 + {F})"},
    {2, "F", "F.product (map (F.min 1.3) {[N]F})"},
    {2, "F", "F.min 99 (F.minimum {[N]F})"},
    {3, "F", "let Z = {[N]F} let {X=F} in F.sum (map (\\{Y:F in N} -> {F};) Z)"},
    {2, "[N]F", "let Z = {[N]F} let X = reduce F.max 0 Z let Y = map (\\W -> F.exp (W - X)) Z\n"
                "in map (/ F.sum Y) Y"},
    {2, "[N]F", "let (V, W) = ({[N]F}, {[M]F}) in tabulate N (\\X -> F.sum (tabulate M (\\Y ->\n"
                "if X + Y < N then V[X + Y] * W[Y] else 0)))"},
    {2, "[N]F", "let (V, W) = ({[M]F}, {[C]F}) in tabulate N (\\X -> F.sum (tabulate C (\\Y ->\n"
                "if 0 <= X - Y && X - Y < M then V[X - Y] * W[Y] else 0)))"},
    {3, "[N]F", "let Z = {[N]F} in tabulate N (\\{X<N} -> F.sum (tabulate N (\\{Y<N} ->\n"
                "Z[X] * Z[Y] / (1 + {F}))))"},
    {3, "[N]F", "let (V, W) = ({[N][M]F}, {[M][K]F}) let Z = {[K]F} in map (\\X ->\n"
                "F.sum (map2 (\\Y G -> Y * F.tanh (F.sum (map2 (*) G Z))) X W)) V"},
    {3, "[N]F", "let (V, W) = ({[N][M]F}, {[K][M]F}) let Z = {[M]F} in map (\\X -> let Y = map2 (+) X Z\n"
                "in F.sum (map (\\G -> F.tanh (F.sum (map2 (*) G Y) / 64)) W)) V"},

    {1, "F", "let Y = jvp (\\{X:F} -> {F};) {F} {F} in F.min 99 (Y * Y)"},
    {1, "[N]F", "map (\\Y -> F.min 99 (Y * Y)) (jvp (\\{X:[M]F} -> {[N]F};) {[M]F} {[M]F})"},
    {2, "[N]F", "map (\\Y -> F.min 99 (Y * Y)) (vjp (\\{X:[N]F} -> {[M]F};) {[N]F} {[M]F})"},
    {1, "F", "with_vjp (\\X -> F.exp (-X)) (\\Y Z -> -Y * Z) {F}"},

    {2, "comm F", "(\\(X: F) Y -> X + Y + X * Y / 64, 0F)"},
    {2, "comm F", "((*), 1F)"},
    {2, "monoid (F,F)", "(\\(X: (F,F)) (Y: (F,F)) -> (X.0 * Y.0, X.1 * Y.0 + Y.1), (1F, 0F))"},
    {2, "monoid [2]F", "(\\(X: [2]F) (Y: [2]F) -> [X[0] * Y[0], X[1] * Y[0] + Y[1]], [1F, 0F])"},
};
/* clang-format on */

const Productions ATOMS = {ATOM_ROWS, COUNT_OF(ATOM_ROWS)};
const Productions COMPOUNDS = {COMPOUND_ROWS, COUNT_OF(COMPOUND_ROWS)};
const Productions SPECIALITIES = {SPECIAL_ROWS, COUNT_OF(SPECIAL_ROWS)};
const Productions RISKS = {RISK_ROWS, COUNT_OF(RISK_ROWS)};
const Productions CURVES = {CURVE_ROWS, COUNT_OF(CURVE_ROWS)};
