//! YAML into a struct. Given a file, it reads that as the reply and calls no model.

use structout::convert::{Converter, Yaml};
use structout::{ParseOptions, Structured};

#[derive(Debug, Structured)]
#[expect(dead_code, reason = "the value is only printed")]
struct Service {
    name: String,
    #[structured(range = 1..)]
    port: u16,
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let converter = Yaml::<Service>::new();
    let service = match std::env::args().nth(1) {
        Some(path) => {
            converter
                .parse(&std::fs::read_to_string(path)?, &ParseOptions::new())?
                .value
        }
        None => {
            structout_examples::client()?
                .call(converter, "The billing service listens on port 8443.")
                .await?
        }
    };
    println!("{service:#?}");
    Ok(())
}
