//! A free-form map, for when the keys are not known in advance.

use structout::Error;
use structout::convert::Map;

#[tokio::main]
async fn main() -> Result<(), Error> {
    let prompt = structout_examples::prompt_or(
        "Extract the name and the city from this text: Ada lives in London.",
    );
    for (key, value) in structout_examples::client()?
        .call(Map::new(), prompt)
        .await?
    {
        println!("{key} = {value}");
    }
    Ok(())
}
