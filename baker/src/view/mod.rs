//! Cameras and what they see, for `raykiln render` and for benchmarks. It may change in any release.

pub mod framing;
pub mod lens;
pub mod look;
