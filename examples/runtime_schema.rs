//! A schema that is only known at run time.

use structout::Error;
use structout::convert::RuntimeSchema;

#[tokio::main]
async fn main() -> Result<(), Error> {
    // As text, the properties keep their order, which is the one that the model writes them in.
    let schema = RuntimeSchema::new(
        r#"{
            "type": "object",
            "properties": {"year": {"type": "integer", "minimum": 1896}, "city": {"type": "string"}},
            "required": ["year", "city"],
            "additionalProperties": false
        }"#,
    )?;
    let prompt = structout_examples::prompt_or(
        "Extract the city and year from this text: Tokyo hosted the games in 1964.",
    );
    println!(
        "{}",
        structout_examples::client()?.call(schema, prompt).await?
    );
    Ok(())
}
