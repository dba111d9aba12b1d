//! The provider that runs a model in this process.

mod batcher;
mod chat_template;
mod download;
mod engine;
mod error;
mod files;
mod generation;
mod hub;
mod partial_file;
mod prefix_cache;
mod quoting;
mod reply_stream;
mod sampler;
mod scorer;
mod store;
mod tools;
mod vocabulary;

use crate::runtime::{future_on_runtime, require_tokio, stream_on_runtime};
use engine::Engine;
use error::inference_error;
use futures_util::{FutureExt, stream};
use std::fmt;
use std::sync::Arc;
use structout::chat::{Chunk, Profile, Provider, Reply, Request};
use structout::{BoxFuture, BoxStream, Dialect, Error};
use tokio::sync::{OnceCell, Semaphore, mpsc};

/// The maximum number of concurrent calls. A larger batch would make a step little cheaper per call.
const MAX_CALLS: usize = 4;

/// A Granite 4, SmolLM3, Llama, Qwen2 or Qwen3 model that runs on the CPU, with its output
/// constrained by the schema.
///
/// The model is loaded on the first call. It answers up to four calls at once, on threads apart
/// from the async runtime, and stops a call that is dropped. By default decoding is greedy, for at
/// most 1,024 tokens. Build with `--release`, or optimise the package `structout-inference` in
/// your profile: unoptimised, it is a hundred times slower.
#[must_use]
pub struct Local {
    model: String,
    is_quantized: bool,
    shows_progress: bool,
    env: Box<hub::Env>,
    engine: OnceCell<Arc<Engine>>,
    permits: Arc<Semaphore>,
}

impl Local {
    /// A model from a folder, or else by its name on Hugging Face, such as `ibm-granite/granite-4.0-350m`.
    ///
    /// A complete model in the hub's cache is used in place. Downloads are kept under `HF_HOME`,
    /// and follow the hub's variables for the address, the token and offline mode.
    pub fn new(model: impl Into<String>) -> Self {
        Self {
            model: model.into(),
            is_quantized: true,
            shows_progress: true,
            env: Box::new(|name: &str| std::env::var(name).ok()),
            engine: OnceCell::new(),
            permits: Arc::new(Semaphore::new(MAX_CALLS)),
        }
    }

    /// Keeps the weights as 32-bit floats. By default they are quantized to 8 bits, which takes a
    /// quarter of the memory and is faster.
    pub fn full_precision(self) -> Self {
        Self {
            is_quantized: false,
            ..self
        }
    }

    /// Shows no download progress on standard error.
    pub fn quiet(self) -> Self {
        Self {
            shows_progress: false,
            ..self
        }
    }

    /// Uses `env` in place of the process's environment, for tests.
    #[doc(hidden)]
    pub fn with_env(
        mut self,
        env: impl Fn(&str) -> Option<String> + Send + Sync + 'static,
    ) -> Self {
        self.env = Box::new(env);
        self
    }

    /// Downloads and loads the model now, so that the first call does not have to.
    pub async fn load(&self) -> Result<(), Error> {
        future_on_runtime(self.engine()).await.map(|_| ())
    }

    async fn engine(&self) -> Result<&Arc<Engine>, Error> {
        require_tokio()?;
        let load = || async {
            let folder = store::folder_of(&self.model, self.shows_progress, &*self.env).await?;
            let is_quantized = self.is_quantized;
            let loading = tokio::task::spawn_blocking(move || Engine::load(&folder, is_quantized));
            let engine = loading.await.map_err(inference_error)??;
            Ok(Arc::new(engine))
        };
        self.engine.get_or_try_init(load).await
    }

    async fn start(&self, request: &Request) -> mpsc::UnboundedReceiver<Result<Chunk, Error>> {
        // The channel is unbounded, so that a stalled consumer cannot block the model. The token
        // limit bounds its size.
        let (sender, receiver) = mpsc::unbounded_channel();
        match self.engine().await {
            Ok(engine) => {
                let permit = self.permits.clone().acquire_owned().await;
                let engine = engine.clone();
                let request = request.clone();
                tokio::task::spawn_blocking(move || {
                    let end = generation::run(&engine, &request, &sender);
                    drop(permit);
                    _ = sender.send(end);
                });
            }
            Err(error) => _ = sender.send(Err(error)),
        }
        receiver
    }
}

impl Provider for Local {
    fn complete<'a>(&'a self, request: &'a Request) -> BoxFuture<'a, Result<Reply, Error>> {
        Box::pin(Reply::from_chunks(self.stream(request)))
    }

    fn stream<'a>(&'a self, request: &'a Request) -> BoxStream<'a, Result<Chunk, Error>> {
        let receiver = self.start(request);
        let chunks = receiver.map(|mut chunks| stream::poll_fn(move |cx| chunks.poll_recv(cx)));
        stream_on_runtime(chunks.flatten_stream())
    }

    fn profile(&self) -> Profile {
        let mut profile = Profile::new("local", &self.model);
        profile.dialect = Dialect::Local;
        profile.native = true;
        profile.json = true;
        profile.user_tools = true;
        profile.native_with_tools = true;
        profile.default_max_tokens = Some(generation::DEFAULT_MAX_TOKENS);
        profile.with_settings(if self.is_quantized {
            "quantized"
        } else {
            "exact"
        })
    }
}

impl fmt::Debug for Local {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Local")
            .field("model", &self.model)
            .finish_non_exhaustive()
    }
}
