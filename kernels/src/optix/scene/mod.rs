//! A scene on OptiX: planned from our own BVH, built, stored in parts and restored.

mod accel;
pub mod build;
mod limits;
mod making;
pub mod pack;
pub mod packs;
pub mod plan;
mod recipe;
mod seams;
mod streams;

pub use accel::{Accel, check_structures};
pub use making::{AccelInputs, REBUILD_FROM_TRIANGLES};
pub use recipe::PackRecipe;
