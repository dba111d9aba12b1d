//! A converter of your own. It gets retries with feedback like any other.

use std::borrow::Cow;
use structout::convert::Converter;
use structout::{Error, ParseError, ParseOptions, Parsed};

/// A year, anywhere in the reply, as long as there is only one.
struct Year;

impl Converter for Year {
    type Output = u16;

    fn format(&self) -> Cow<'_, str> {
        "Answer with one year of four digits.".into()
    }

    fn parse(&self, reply: &str, _: &ParseOptions) -> Result<Parsed<u16>, ParseError> {
        let numbers = reply.split(|c: char| !c.is_ascii_digit());
        let mut years: Vec<u16> = numbers
            .filter(|digits| digits.len() == 4)
            .flat_map(str::parse)
            .collect();
        years.dedup();
        match years[..] {
            [year] => Ok(year.into()),
            _ => Err(ParseError::new(format_args!(
                "expected one year, got {}",
                years.len()
            ))),
        }
    }
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let prompt =
        structout_examples::prompt_or("The bridge opened in 1932. When did the bridge open?");
    println!(
        "{}",
        structout_examples::client()?.call(Year, prompt).await?
    );
    Ok(())
}
