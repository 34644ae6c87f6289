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

const Productions SPECIALITIES = {SPECIAL_ROWS, COUNT_OF(SPECIAL_ROWS)};
const Productions RISKS = {RISK_ROWS, COUNT_OF(RISK_ROWS)};
const Productions CURVES = {CURVE_ROWS, COUNT_OF(CURVE_ROWS)};
