use structout::Structured;

type Names = Vec<String>;

#[derive(Structured)]
struct Person {
    #[structured(range = 1..=5)]
    name: String,
    #[structured(len = 1..)]
    age: u8,
    #[structured(pattern = "^a")]
    aliases: Names,
}

fn main() {}
