use structout::Structured;

#[derive(Structured)]
#[serde(tag = "type")]
enum Message {
    Text(String),
}

#[derive(Structured)]
struct Record {
    #[serde(flatten)]
    values: Vec<u8>,
}

fn main() {}
