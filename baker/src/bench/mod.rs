//! Measuring how fast a tracer is, for `raykiln bench` and other benchmarks. It may change in any release.

mod surface;
mod timing;
mod workload;

pub use timing::{Spread, rate_from_host, rate_in_place};
pub use workload::{RayKind, Workload};
