//! A cache, as a user would write one.

use serde_json::json;
use std::sync::Mutex;
use structout::advisor::{Advisor, Next};
use structout::chat::{Reply, Request};
use structout::{BoxFuture, Error};

/// Keeps each reply as JSON, under its request.
#[derive(Default)]
pub struct Cache(Mutex<Vec<(Request, String)>>);

impl Advisor for Cache {
    fn advise<'a>(
        &'a self,
        request: Request,
        next: Next<'a>,
    ) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(async move {
            if let Some((_, json)) = self
                .0
                .lock()
                .unwrap()
                .iter()
                .find(|(own, _)| *own == request)
            {
                return Ok(serde_json::from_str(json).unwrap());
            }
            let reply = next.run(request.clone()).await?;
            self.0
                .lock()
                .unwrap()
                .push((request, json!(reply).to_string()));
            Ok(reply)
        })
    }
}
