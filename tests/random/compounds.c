#include "grammar.h"

/* clang-format off */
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

    /* Rows that go through several nests in step, which a GPU holds in registers. */
    {2, "I", "let V = map (\\H -> let (G, W) = {monoid S} let {X:S in N} = reduce G W H\n"
             "in map2 (\\{Y:S in 40} {Z:B} -> {U};) H {+[40]B};) {+[N][40]S}\n"
             "in I.i64 ({digest [N][40]U} (opaque V))"},
    {2, "I", "let V = map (\\H -> let (G, W) = {monoid S} let {X:J in N} = J.maximum H\n"
             "let V = scan G W (map (\\{Y:J in 72} -> {S};) H) let Z = reduce G W V\n"
             "in zip (map (\\G -> (G, Z)) V) H;) {+[N][72]J}\n"
             "in I.i64 ({digest [N][72]((S,S),J)} (opaque V))"},
    {2, "I", "let V = map (\\H -> let Y = f32.from_bits (u32.sum (map (\\{X:f32 in 40} -> {u32};) H))\n"
             "in map (/ Y) H) {+[N][40]f32} in I.i64 ({digest [N][40]f32} (opaque V))"},
    {2, "[N][M]T", "map (\\H -> let (G, W) = {monoid S} let {X:S in N} = reduce G W H\n"
                   "in map (\\{Y:S in M} -> {T};) H;) {[N][M]S}"},

    /* Irregular nests that cannot be flattened, whose threads need a heap. */
    {4, "[N]I", "map (\\{X:i64 in N} -> let Y = loop G = {[M]U} for W < X % 4 do\n"
                "if W == 1 then G ++ G else filter (\\{H:U in M} -> {bool};) G\n"
                "let [{V<=M+M}] {Z:[V]U} = Y in I.i64 ({digest [V]T} {[V]T});) {[N]i64}"},
    {4, "[N]I", "map (\\{X:i64 in N} -> let Y = X % (M + 1) let {V<=M} = Y\n"
                "let G = loop {Z=[V]U} for {W<2} < X % 3 do\n{[V]U}\n"
                "in I.i64 ({digest [V]U} G);) {[N]i64}"},
    {3, "[N]T", "map (\\{X:i64 in N} -> let Y = X % (M + 1) let {V<=M} = Y\n"
                "let G = opaque {[2][V]U} let {Z:[2][V]U} = G let {W:i64} = {digest [2][V]U} G\n"
                "in {T};) {[N]i64}"},
    {2, "[N]I", "let V (G: [N]f64) = map (\\X -> loop Z = 0 for W in\n"
                "(loop Y = [X] for H < X % 4 do Y ++ map (+ H) Y) do Z + G[W % N]) {+[N]i64}\n"
                "in map (\\X -> I.i64 (i64.f64 X)) (vjp V (replicate N 1) (replicate N 1))"},

    /* Other irregular nests. */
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
    {3, "[N][M]I", "let (V, W) = ({[N][K]i8}, {[K][M]u8}) in map (\\X -> map (\\Y ->\n"
                   "I.i32 (i32.sum (map2 (\\G H -> i32.i8 G * i32.u8 H) X Y))) (transpose W)) V"},
    {3, "[N][M]I", "let (V, W) = ({[N][K]J}, {[M][K]J}) in\n"
                   "map (\\X -> map (\\Y -> I.f32 (f32.sum (map2 (*) (map f32.f16 X) (map f32.f16 Y))))\n"
                   "(opaque (map (map ((& 3) >-> f16.J)) W))) (map (map ((& 3) >-> f16.J)) V)"},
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
/* clang-format on */

const Productions COMPOUNDS = {COMPOUND_ROWS, COUNT_OF(COMPOUND_ROWS)};
