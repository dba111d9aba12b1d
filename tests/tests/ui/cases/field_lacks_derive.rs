use structout::Structured;

struct Address;

#[derive(Structured)]
struct Person {
    address: Address,
}

fn main() {}
