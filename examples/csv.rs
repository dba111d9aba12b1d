//! CSV into structs. Given a file, it reads that as the reply and calls no model.

use structout::convert::{Converter, Csv};
use structout::{ParseOptions, Structured};

#[derive(Debug, Structured)]
#[expect(dead_code, reason = "the value is only printed")]
struct Person {
    name: String,
    #[structured(range = 0..=130)]
    age: u8,
    city: Option<String>,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let converter = Csv::<Person>::new();
    let people = match std::env::args().nth(1) {
        Some(path) => {
            converter
                .parse(&std::fs::read_to_string(path)?, &ParseOptions::new())?
                .value
        }
        None => {
            structout_examples::client()?
                .call(converter, "Ada is 36 and lives in London. Alan is 41.")
                .await?
        }
    };
    println!("{people:#?}");
    Ok(())
}
