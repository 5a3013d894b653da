//! The tracer: a back end, started on a bundle, and the calls that ask it.

#[cfg(feature = "cust")]
mod cust;
#[cfg(feature = "cuda")]
mod on_gpu;
mod points;
mod queries;
mod room;
mod sight;
mod start;
mod subject;

pub use queries::Tracer;
pub use start::TracerBuilder;
pub(crate) use subject::Subject;
