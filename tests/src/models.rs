//! A provider whose replies depend on the request.

use std::sync::{Arc, Mutex};
use structout::chat::{Profile, Provider, Reply, Request};
use structout::{BoxFuture, Client, Dialect, Error};

type Script = dyn Fn(&Request) -> Reply + Send + Sync;

/// It has every mode, and keeps the requests.
#[derive(Clone)]
pub struct Model {
    dialect: Dialect,
    script: Arc<Script>,
    requests: Arc<Mutex<Vec<Request>>>,
}

impl Model {
    pub fn new<R: Into<Reply>>(
        dialect: Dialect,
        script: impl Fn(&Request) -> R + Send + Sync + 'static,
    ) -> Self {
        Self {
            dialect,
            script: Arc::new(move |request| script(request).into()),
            requests: Arc::default(),
        }
    }

    pub fn client(&self) -> Client {
        Client::new(self.clone())
    }

    pub fn requests(&self) -> Vec<Request> {
        self.requests.lock().unwrap().clone()
    }
}

impl Provider for Model {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        self.requests.lock().unwrap().push(request.clone());
        Box::pin(async move { Ok((self.script)(request)) })
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new("model", "model-1");
        profile.dialect = self.dialect;
        profile.native = true;
        profile.tool = true;
        profile.json = true;
        profile
    }
}

/// The pointers of the parts that a request asks for. None if it asks for a whole answer.
pub fn asked_parts(request: &Request) -> Vec<String> {
    let lines = request.messages.last().unwrap().text.lines();
    let mut sketches = lines.filter(|line| line.starts_with(r#"{"/"#));
    let Some(sketch) = sketches.next_back() else {
        return Vec::new();
    };
    let object: serde_json::Map<_, _> =
        serde_json::from_str(&sketch.replace("<value>", "0")).unwrap();
    object.keys().cloned().collect()
}
