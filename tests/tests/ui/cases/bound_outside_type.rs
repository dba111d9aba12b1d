use structout::Structured;

const OLDEST: u16 = 300;

#[derive(Structured)]
struct Person {
    #[structured(range = 0..=OLDEST)]
    age: u8,
    #[structured(range = -1..)]
    children: Option<u32>,
}

fn main() {}
