//! A schema that is only known at run time.

use serde_json::json;
use structout::Error;
use structout::convert::RuntimeSchema;

#[tokio::main]
async fn main() -> Result<(), Error> {
    let schema = RuntimeSchema::from_value(&json!({
        "type": "object",
        "properties": {"city": {"type": "string"}, "year": {"type": "integer", "minimum": 1896}},
        "required": ["city", "year"],
        "additionalProperties": false,
    }))?;
    let prompt = structout_examples::prompt_or(
        "Extract the city and year from this text: Tokyo hosted the games in 1964.",
    );
    println!(
        "{}",
        structout_examples::client()?.call(schema, prompt).await?
    );
    Ok(())
}
