use structout::Structured;

#[derive(Structured)]
struct Person {
    #[structured(rnge = 0..=130, format = "mail", unique = true)]
    age: u8,
}

fn main() {}
