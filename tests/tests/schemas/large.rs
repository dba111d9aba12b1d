//! A large schema compiles with no lint to allow.

use structout::Structured;

/// Declares a struct of 16 documented fields for each name, and one that holds them all.
macro_rules! structs {
    ($all:ident: $($name:ident $field:ident)*) => {
        $(structs!(@one $name: a b c d e f g h i j k l m n o p);)*
        #[derive(Structured)]
        struct $all { $($field: $name,)* }
    };
    (@one $name:ident: $($field:ident)*) => {
        #[derive(Structured)]
        #[expect(dead_code)]
        struct $name { $(
            /// How many there are.
            #[structured(range = 1..=1000)]
            $field: Option<u32>,
        )* }
    };
}

structs!(Large:
    A0 a0 A1 a1 A2 a2 A3 a3 A4 a4 A5 a5 A6 a6 A7 a7 A8 a8 A9 a9 B0 b0 B1 b1 B2 b2 B3 b3 B4 b4 B5 b5 B6 b6 B7 b7 B8 b8 B9 b9
    C0 c0 C1 c1 C2 c2 C3 c3 C4 c4 C5 c5 C6 c6 C7 c7 C8 c8 C9 c9 D0 d0 D1 d1 D2 d2 D3 d3 D4 d4 D5 d5 D6 d6 D7 d7 D8 d8 D9 d9
    E0 e0 E1 e1 E2 e2 E3 e3 E4 e4 E5 e5 E6 e6 E7 e7 E8 e8 E9 e9 F0 f0 F1 f1 F2 f2 F3 f3 F4 f4 F5 f5 F6 f6 F7 f7 F8 f8 F9 f9
    G0 g0 G1 g1 G2 g2 G3 g3 G4 g4 G5 g5 G6 g6 G7 g7 G8 g8 G9 g9
);

structout::assert_native!(Large, OpenAi);

#[test]
fn a_schema_of_over_100_kb_compiles() {
    assert!(Large::SCHEMA.len() > 120_000, "{}", Large::SCHEMA.len());
    assert!(serde_json::from_str::<serde_json::Value>(Large::SCHEMA).is_ok());
    assert_eq!(Large::FORMAT.matches("1 to 1000").count(), 70 * 16);
}
