use structout::Structured;

#[derive(Structured)]
struct Peano(Option<Box<Peano>>);

#[derive(Structured)]
#[serde(tag = "op")]
enum Expression {
    Literal { value: u8 },
    Not(Box<Expression>),
}

fn main() {}
