//! Extracts a typed value from a sentence. An argument replaces the prompt.

use structout::{Error, Structured};

/// An actor and the films they appeared in.
#[derive(Debug, Structured)]
#[order(name, movies)]
#[expect(dead_code, reason = "the value is only printed")]
struct Actor {
    #[structured(len = 1..=5)]
    movies: Vec<String>,
    name: String,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = structout_examples::client()?;
    let prompt = structout_examples::prompt_or(
        r#"Extract the actor and movies from this text: Tom Hanks starred in "Big", "Cast Away" and "Toy Story"."#,
    );

    let response = Actor::generate(&client, prompt).response().await?;
    println!("{:#?}", response.value);
    println!("attempts: {}", response.attempts.len());
    println!(
        "tokens: {} in, {} out",
        response.usage.input_tokens, response.usage.output_tokens
    );
    Ok(())
}
