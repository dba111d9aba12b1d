use structout::Structured;

#[derive(Structured)]
struct Invoice {
    #[structured(pattern = "^(INV")]
    number: String,
    #[structured(pattern = "(?=a)")]
    code: String,
}

fn main() {}
