use structout::Structured;

#[derive(Structured)]
struct Person {
    #[structured(range = 130..=0)]
    age: u8,
    #[structured(len = 5..5)]
    name: String,
}

fn main() {}
