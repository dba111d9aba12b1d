use std::collections::BTreeMap;
use structout::Structured;

#[derive(Structured)]
enum Mood {
    Calm,
}

#[derive(Structured)]
struct Lease {
    #[structured(quoted)]
    pets: Option<bool>,
    #[structured(quoted)]
    moods: Vec<Mood>,
    #[structured(quoted)]
    extras: BTreeMap<String, String>,
}

#[derive(Structured)]
#[structured(quoted)]
struct Flags {
    is_signed: bool,
}

fn main() {}
