//! A custom advisor: it keeps e-mail addresses from the model, and puts them back into its answer.

use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request};
use structout::{BoxFuture, Error, Structured};

struct MaskAddresses;

impl Advisor for MaskAddresses {
    fn advise<'a>(
        &'a self,
        mut request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        let mut addresses = Vec::new();
        for message in &mut request.messages {
            message.text = masked(&message.text, &mut addresses);
        }
        Box::pin(async move {
            let mut reply = next.run(request).await?;
            for (number, address) in addresses.iter().enumerate() {
                reply.text = reply.text.replace(&stand_in(number), address);
            }
            // What an advisor returns is validated again.
            Ok(reply)
        })
    }
}

fn masked(text: &str, addresses: &mut Vec<String>) -> String {
    let is_apart = |c: char| !c.is_alphanumeric() && !"@._+-".contains(c);
    let mut masked = String::new();
    for piece in text.split_inclusive(is_apart) {
        let word = piece.trim_end_matches(is_apart).trim_end_matches('.');
        if word.contains('@') {
            masked += &stand_in(addresses.len());
            addresses.push(word.to_owned());
        } else {
            masked += word;
        }
        masked += &piece[word.len()..];
    }
    masked
}

/// It has the form of an address, so that the type's rules hold for it too.
fn stand_in(number: usize) -> String {
    format!("person{number}@example.com")
}

#[derive(Debug, Structured)]
struct Contact {
    email: String,
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let client = structout_examples::client()?.advisor(MaskAddresses);
    let prompt = "Extract the address: Please send the invoice to billing@harbor-mills.test.";
    let response = Contact::generate(&client, prompt).response().await?;
    for attempt in &response.attempts {
        println!("The model wrote {}", attempt.reply.text);
    }
    println!("The address is {}", response.value.email);
    Ok(())
}
