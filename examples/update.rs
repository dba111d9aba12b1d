//! Updates a stored record from an e-mail:
//!
//! ```text
//! cargo run --features local --example update -- "Our new phone number is 555-0188."
//! ```

use serde::Serialize;
use structout::{Error, Structured};

#[derive(Debug, Serialize, Structured)]
struct Customer {
    /// The model never sees this field, and the update keeps it.
    #[serde(skip)]
    id: u64,
    company: String,
    #[structured(quoted)]
    city: String,
    #[structured(quoted)]
    phone: Option<String>,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = structout_examples::client()?;
    let customer = Customer {
        id: 7,
        company: "Harbor Mills".into(),
        city: "Basel".into(),
        phone: Some("555-0100".into()),
    };
    let email = structout_examples::prompt_or("Please note that our new phone number is 555-0188.");
    let full = client.update(&customer, email).response().await?;
    for change in full.changes() {
        let [old, new] = [&change.old, &change.new].map(|value| serde_json::json!(value));
        let span = full.span(&change.pointer);
        println!("{}: {old} -> {new}, from bytes {span:?}", change.pointer);
    }
    println!("customer {}: {:?}", full.value.id, full.value);
    Ok(())
}
