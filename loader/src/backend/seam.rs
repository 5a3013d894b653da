//! All that a tracer asks of a back end.

use std::any::Any;

use crate::{Counters, Error, Query};

pub trait Answering: Any + Send + Sync {
    /// Answers a checked query, and returns how many of its rays were invalid.
    fn answer(&self, query: Query) -> Result<u64, Error>;

    fn counters(&self) -> Counters {
        Counters::default()
    }
}
