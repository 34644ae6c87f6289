#include "grammar.h"

/* clang-format off */
static const Production NEST_ROWS[] = {
    /* Perfect nests. */
    {30, "[N]T", "tabulate N (\\{X<N} ->\n{T})"},
    {30, "[N][M]T", "tabulate_2d N M (\\{X<N} {Y<M} ->\n{T})"},
    {40, "[N][M][K]T", "tabulate_3d N M K (\\{X<N} {Y<M} {Z<K} ->\n{T})"},
    {6, "A", "A.sum (tabulate N (\\{X<N} -> {A}))"},
    {4, "S", "let (G, V) = {monoid S} in reduce G V (tabulate N (\\{X<N} -> {S}))"},
    {3, "S", "let (G, V) = {monoid S} in reduce G V (tabulate N (\\{X<N} ->\n"
             "reduce G V (tabulate M (\\{Y<M} -> {S}))))"},
    {3, "B", "loop X = {B} for {Y<N} < N do X + {B}"},
    {2, "T", "loop {X=T} for {Y<N} < N do\n{T}"},
    {2, "I", "loop X = {I} for {Y<N} < N do loop X for {Z<M} < M do X * 3 + {I}"},
    {2, "T", "loop Z = {T} for {Y<N} < N do loop {X:T} = Z for {W<M} < M do\n{T}"},
    {2, "I", "loop X = {I} for W < N - C do let {Y<N} = W in X * 3 + {I}"},
    {1, "I", "loop X = {I} for W < N - C do let {Y<N} = W in\n"
             "loop X for V < M - 3 do let {Z<M} = V in X * 3 + {I}"},
    {2, "T", "let Z = ({T}, {I}) in (loop ({X:T}, {Y:I}) = Z for {W<N} < N do\n({T}, {I})).0"},

    /* Imperfect ones. */
    {3, "T", "let {X=A}\nin {T}"},
    {2, "T", "let {X=[N]S}\nin {T}"},
    {3, "([N]S,[N][M]B)", "unzip (tabulate N (\\{X<N} -> let {Y=[M]B} in ({S}, Y)))"},
    {2, "(S,[N]B)", "let {X=[N]B} let (G, V) = {monoid S}\n"
                    "in (reduce G V (map (\\{Y:B in N} -> {S};) X), X)"},
    {2, "[N][M]S", "tabulate N (\\{X<N} -> let W = copy {[M]S}\n"
                   "in loop {Y:*[M]S} = W for {Z<M} < M do let V = {S} in Y with [Z] = V)"},
    {2, "S", "let (G, V) = {monoid [P]S} let X = copy (reduce G V (tabulate M (\\{W<M} -> {[P]S});))\n"
             "let Y = opaque (X with [{index P}] = {S}) in if {bool} then Y[{index P}] else V[{index P}]"},
    {2, "[N]S", "let (X, Y) = unzip (tabulate N (\\{W<N} -> let {Z=S} in (Z, {S}));)\n"
                "let G = scatter (copy X) {places M} {[M]S} in if {bool} then opaque G else Y"},
    {2, "[N]I", "tabulate N (\\{X<N} -> let Z = loop G = {[M]I} for {Y<K} < K do\n"
                "let H = (loop G for {W<2} < 2 do if {bool} then G[1 % (length G + 1):] else reverse G) in H\n"
                "in I.sum Z)"},
    {1, "I", "let (Y, Z) = unzip (tabulate N (\\{X<N} -> let {W=[M]I} in (W, W)));\n"
             "let G = opaque (copy Y) in I.i64 ({digest [N][M]I} G + {digest [N][M]I} (opaque Z))"},

    /* Contractions, and what is made of them. */
    {6, "[N][M]A", "tabulate_2d N M (\\{X<N} {Y<M} -> {A} +\n"
                   "A.sum (tabulate K (\\{Z<K} -> {+[N][K]A}[X, Z] * {+[K][M]A}[Z, {index M}])))"},
    {3, "[N][M]I", "tabulate_2d N M (\\{X<N} {Y<M} -> I.sum (tabulate K (\\{Z<K} ->\n"
                   "I.J {+[K][N]J}[{index K}, X] * {+[M][K]I}[Y, Z] + {I})))"},
    {3, "[N][M]E", "tabulate_2d N M (\\{X<N} {Y<M} -> loop W = {E} for {Z<K} < K do\n"
                   "W + E.f16 {+[N][K]f16}[{index N}, Z] * E.f16 {+[M][K]f16}[Y, {index K}])"},
    {3, "[N][M]A", "tabulate_2d N M (\\{X<N} {Y<M} -> A.sum (tabulate C (\\{W<C} ->\n"
                   "A.sum (tabulate K (\\{Z<K} ->\n"
                   "{+[N][K]A}[(X + W) % N, Z] * {+[C][K][M]A}[W, Z, Y])))))"},
    {4, "[N][M][K]A", "tabulate_3d N M K (\\{X<N} {Y<M} {Z<K} -> A.sum (tabulate 8 (\\{W<8} ->\n"
                      "{+[N][M][8]A}[X, {index M}, W] * {+[8][K]A}[W, Z])))"},
    {3, "[N]S", "tabulate N (\\{X<N} -> let (G, V) = {monoid S} in reduce G V (tabulate M (\\{Y<M} ->\n"
                "let H = A.sum (tabulate K (\\W -> {+[N][K]A}[X, W] * {+[M][K]A}[Y, W]))\n"
                "let {Z:A} = H in {S})))"},
    {3, "[N][M]I", "tabulate N (\\X -> let G = tabulate K (\\Y -> {unary I}\n"
                   "(I.sum (map2 (*) {+[N][M]I}[X] {+[K][M]I}[Y])))\n"
                   "in tabulate M (\\Y -> I.sum (map2 (*) G {+[M][K]I}[Y])))"},
    {2, "[N][M]I", "tabulate_2d N M (\\X Y -> loop Z = {I} for W < K - C do loop Z for V < M - 3 do\n"
                   "Z * 3 + {+[N][K][M]I}[X, W, V] * {+[K][M]I}[W, (V + Y) % M])"},

    /* Nests over accumulators. */
    {6, "[N]I", "let H = tabulate_2d M K (\\{X<M} {Y<K} -> f64.i64 (({i64} & 7) + 1));\n"
                "let V (G: [N]f64) = tabulate_2d M K (\\X Y ->\n"
                "if N == 0 then 0 else G[(X * Y + X) % N] * H[X, Y])\n"
                "in map (\\X -> I.i64 (i64.f64 X)) (vjp V (replicate N 1) H)"},
    {3, "[N]T", "scatter (copy {[N]T}) {places M} (tabulate M (\\{X<M} -> {T}))"},
    {2, "[N]S", "let (G, V) = {comm S} in reduce_by_index (copy {[N]S}) G V\n"
                "(tabulate M (\\{X<M} -> {i64} % (N + 1));) (tabulate M (\\{Y<M} -> {S}))"},
    {3, "[N]F", "vjp (\\(G: [N]F) -> tabulate_2d M K (\\{X<M} {Y<K} ->\n"
                "if N == 0 then 0 else G[{i64} % N] * {+[M][K]F}[X, Y]);) {+[N]F} {+[M][K]F}"},
};

/* They have enough terms for tiles, even on the small input. */
static const Production TILED_ROWS[] = {
    {5, "[N][M]A", "tabulate_2d N M (\\{X<N} {Y<M} -> {+[M]A}[Y] + A.sum (tabulate 41 (\\Z ->\n"
                   "{+[N][41]A}[{index N}, $Z,Z,40 - Z$] * {+[41][M]A}[Z, {index M}])))"},
    {3, "[N][M]B", "tabulate_2d N M (\\{X<N} {Y<M} -> loop W = {+[N]B}[X] for Z < 41 do\n"
                   "W + B.u8 {+[41][N]u8}[Z, X] * {+[M][41]B}[{index M}, Z])"},
    {2, "[N][M]I", "tabulate_2d N M (\\{X<N} {Y<M} -> loop W = {I} for Z < $41i8,41i32$ do\n"
                   "W * 3 + {+[N][41]I}[X, Z] * {+[41][M]I}[$Z,40 - Z$, Y])"},
    {3, "[N][M]I", "tabulate N (\\{X<N} -> loop W = {[M]I} for {Z<41} < 41 do let V = {+[N][41]I}[X, Z]\n"
                   "in tabulate M (\\{Y<M} -> W[$Y,Y,M - 1 - Y$] * 3 + V * {+[41][M]I}[Z, Y] + {I}))"},
    {2, "[N][M]I", "loop W = {[N][M]I} for Z < 41 do tabulate_2d N M (\\{X<N} {Y<M} ->\n"
                   "W[X, $Y,Y,0$] * 3 + {+[N][41]I}[X, Z] * {+[41][M]I}[Z, Y])"},
    {2, "[N][M]A", "tabulate N (\\X -> reduce (map2 (+)) (replicate M 0)\n"
                   "(map2 (\\V W -> map (* V) W) {+[N][41]A}[X] {+[41][M]A}))"},
    {6, "[N][M][K]I", "tabulate_3d N M K (\\X Y Z -> I.sum (tabulate 5 (\\V -> I.sum (tabulate 9 (\\W ->\n"
                      "{+[N][M][9]I}[$X,(X + V) % N$, Y, W] * {+[5][9][K]I}[V, W, Z])))))"},
    {4, "[N][M]I", "tabulate_2d N M (\\{X<N} {Y<M} -> I.i32 (i32.sum (tabulate 41 (\\Z ->\n"
                   "i32.u8 {+[N][41]u8}[X, $Z,Z,40 - Z$] * i32.i8 {+[41][M]i8}[Z, {index M}]))))"},
    {4, "[N][M]I", "tabulate_2d N M (\\{X<N} {Y<M} -> I.f16 (f16.sum (tabulate 41 (\\Z ->\n"
                   "f16.J ({+[41][N]J}[Z, X] & 3) * f16.J ({+[M][41]J}[{index M}, Z] & 3)))))"},
    {3, "[N][M]A", "tabulate_2d N M (\\{X<N} {Y<M} -> let G = A.sum (map2 (*) {+[N][41]A}[X] {+[M][41]A}[Y])\n"
                   "in G + {A} * A.sum (tabulate 9 (\\Z -> $G +,,$ {+[N][9]A}[{index N}, Z] * {+[9][M]A}[Z, Y])))"},
    {2, "[N][M]S", "tabulate_2d N M (\\{X<N} {Y<M} -> if {bool} then {+[M][N]S}[Y, X] else {S})"},
    {2, "[N][M]B", "tabulate_2d N M (\\{X<N} {Y<M} -> {+[M][N]B}[Y, X] + {B})"},
    {2, "[N]I", "tabulate N (\\{X<N} -> let G = tabulate 9 (\\Y -> {unary I}\n"
                "(I.sum (map2 (*) {+[N][11]I}[X] {+[9][11]I}[Y])))\n"
                "in {I} + I.maximum (tabulate 7 (\\Y -> I.sum (map2 (*) G {+[7][9]I}[Y]))))"},
    {3, "[N]S", "let (G, V) = {monoid S} in tabulate N (\\X -> reduce G V (tabulate 8 (\\Y ->\n"
                "let H = A.sum (map2 (*) {+[N][9]A}[X] {+[8][9]A}[Y]) let {Z:A in N} = H in {S})))"},
};

static const Production LOAD_ROWS[] = {
    {4, "S", "{+[N]S}[{?index N}]"},
    {8, "S", "{+[N][M]S}[{?index N}, {?index M}]"},
    {2, "S", "{+[N][M][K]S}[{?index N}, {?index M}, {?index K}]"},
    {4, "S", "{+[N][M]S}[{?index N} * 0 + {index N}, {?index M} * 0 + {index M}]"},
    {2, "S", "{+[N][M]S}[{?index N}, {?index M} * 0]"},
    {3, "E", "E.f16 {+[N][M]f16}[{?index N}, {?index M}]"},
    {3, "I", "I.J {+[N][M]J}[{?index N}, {?index M}]"},
    {4, "B", "{+[N][M]B}[{?index N}, {?index M}] + {+[K][M]B}[{?index K}, {?index M}]"},

    /* Checks that no compiler can drop, and that hold only where they stand. */
    {2, "S", "assert ({?index N} * {?index M} <= (N - 1) * M) {+[N][M]S}[{?index N}, {?index M}]"},
    {2, "S", "if {?index N} > 0 then {+[N]S}[N / (N - 1) - 1] else {+[M]S}[{?index M}]"},
    {2, "index P", "{?index P} + (N * N + N) % 2"},
    {2, "index P", "{?index P} + ({?index N} * 0 + N * N) / N - N"},
};
/* clang-format on */

const Productions NESTS = {NEST_ROWS, COUNT_OF(NEST_ROWS)};
const Productions LOADS = {LOAD_ROWS, COUNT_OF(LOAD_ROWS)};
const Productions TILED = {TILED_ROWS, COUNT_OF(TILED_ROWS)};
