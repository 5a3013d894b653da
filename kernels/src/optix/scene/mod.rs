//! A scene on OptiX: planned from our own BVH, built, stored in a part and restored.

mod accel;
pub mod build;
mod limits;
pub mod plan;
mod seams;
mod streams;

pub use accel::{Accel, AccelInputs, REBUILD_FROM_TRIANGLES};
