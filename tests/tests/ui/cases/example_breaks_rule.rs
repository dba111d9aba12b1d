use structout::Structured;

#[derive(Structured)]
enum Size {
    Small,
}

#[derive(Structured)]
struct Stars(#[structured(range = 1..=5)] u8);

#[derive(Structured)]
struct Review {
    #[structured(example = 9)]
    stars: Option<Stars>,
    #[structured(len = ..=2, example = "été")]
    code: String,
    #[structured(items(pattern = "^[a-z]+$"), example = ["ok", "No"])]
    tags: Vec<String>,
    #[structured(unique, example = [1, 1])]
    rooms: Vec<u8>,
    #[structured(format = "date", example = "31.01.2030")]
    day: String,
    #[structured(example = "Huge")]
    size: Size,
}

fn main() {}
