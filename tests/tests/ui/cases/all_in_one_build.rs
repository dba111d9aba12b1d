use structout::Structured;

#[derive(Structured)]
#[order(missing)]
struct Person {
    #[structured(range = 0..=300)]
    age: u8,
    #[structured(lenght = 1..)]
    name: String,
}

fn main() {}
