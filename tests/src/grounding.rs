//! What a real model, however small, must show of quoting.

use structout::{Cited, Client, Structured, ViolationKind};

#[derive(Debug, Structured)]
#[structured(quoted)]
pub struct Sale {
    pub seller: Option<String>,
    pub goods: Option<String>,
    pub price: Option<f64>,
    pub count: Option<u32>,
    #[structured(format = "date")]
    pub day: Option<String>,
    pub is_paid: Option<Cited<bool>>,
}

/// Its grammar allows only what the source has, so no reply has a value that is not there.
pub async fn it_cannot_invent(client: &Client) {
    let mut found = 0;
    for source in [
        "Harbor Mills sold 12 oak chairs for $4,500.50 on 3 March 2026.",
        "The \"North\\South\" Forge sold a café's stove [old]\tfor −20.",
        "Nothing happened.",
    ] {
        let outcome = Sale::extract(client, source).attempts(1).response().await;
        let full = match outcome {
            Ok(full) => full,
            Err(error) => {
                // The way out of a required quote.
                let is_declined = |fault: &structout::Violation| {
                    (fault.kind(), fault.found()) == (ViolationKind::WrongType, Some("null"))
                };
                let faults = error.violations();
                assert!(
                    !faults.is_empty() && faults.iter().all(is_declined),
                    "{client:?}: {error}\n{:?}",
                    error.attempts()
                );
                continue;
            }
        };
        found += ["/seller", "/goods", "/price"]
            .iter()
            .filter_map(|pointer| full.span(pointer))
            .count();
    }
    assert!(found > 0, "{client:?}");
}
