use structout::Structured;

macro_rules! times_eight {
    ($text:expr) => {
        concat!($text, $text, $text, $text, $text, $text, $text, $text)
    };
}

#[derive(Structured)]
#[doc = times_eight!(times_eight!(times_eight!(times_eight!("Sixty-four bytes of words that describe the type at some length."))))]
struct Wordy;

const _: &str = Wordy::SCHEMA;

fn main() {}
