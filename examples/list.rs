//! A list of strings.

use structout::Error;
use structout::convert::List;

#[tokio::main]
async fn main() -> Result<(), Error> {
    let prompt = structout_examples::prompt_or("List three colours.");
    println!(
        "{:?}",
        structout_examples::client()?.call(List, prompt).await?
    );
    Ok(())
}
