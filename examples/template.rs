//! A prompt that is kept in a file.

use structout::{Error, Structured, Template};

#[derive(Structured)]
struct Role {
    #[structured(len = 1..=60)]
    movie: String,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let template = Template::new(include_str!("data/role.txt"));
    let prompt = template.render([
        ("actor", "Tom Hanks"),
        ("text", r#"In 1988 Tom Hanks starred in "Big"."#),
    ])?;
    println!(
        "{}",
        Role::generate(&structout_examples::client()?, prompt)
            .await?
            .movie
    );
    Ok(())
}
