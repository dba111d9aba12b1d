use structout::Structured;

#[derive(Structured)]
struct Person {
    name: String,
    #[serde(rename = "name")]
    nickname: String,
}

#[derive(Structured)]
struct Id {
    id: u8,
}

#[derive(Structured)]
struct Record {
    id: u8,
    #[serde(flatten)]
    inner: Id,
}

fn main() {}
