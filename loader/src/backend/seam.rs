//! All that a tracer asks of a back end.

use std::any::Any;

use raykiln_kernels::field::FieldSet;

use crate::{AllHits, Counters, Error, Filter, Query, RaySource};

/// Queries, rays and filters have been checked.
pub trait Answering: Any + Send + Sync {
    /// Returns how many of the rays were invalid.
    fn answer(&self, query: Query, filter: Option<&Filter>) -> Result<u64, Error>;

    fn list_all(&self, rays: &RaySource, fields: FieldSet, filter: Option<&Filter>)
    -> Result<AllHits, Error>;

    /// Does now whatever a query would do the first time.
    fn prepare(&self, filter: Option<&Filter>) -> Result<(), Error>;

    fn counters(&self) -> Counters {
        Counters::default()
    }
}
