//! The settings that only a batch has.

#[cfg(feature = "cache")]
use super::polling::Polling;
use crate::call::Response;
use crate::chat::Error;
use crate::send::{CostLimit, Monitor, ProgressSink};
use std::time::Duration;

/// A row's index and result. After `Ok`, the converter has the value.
pub(crate) type RowResult = (usize, Result<Response<()>, Error>);

pub(crate) struct BatchOptions {
    pub concurrency: usize,
    pub patience: Duration,
    pub cost_limit: Option<CostLimit>,
    pub sink: ProgressSink,
    /// The state folder, if the batch is deferred.
    #[cfg(feature = "cache")]
    pub folder: Option<std::path::PathBuf>,
    #[cfg(feature = "cache")]
    pub polling: Polling,
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self {
            concurrency: 8,
            patience: Duration::from_secs(600),
            cost_limit: None,
            sink: ProgressSink {
                monitor: Monitor::new(),
                show: None,
            },
            #[cfg(feature = "cache")]
            folder: None,
            #[cfg(feature = "cache")]
            polling: Polling::default(),
        }
    }
}
