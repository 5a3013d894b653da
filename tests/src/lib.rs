//! What the conformance suite, the GPU suite, the fuzzer and the benchmark share.

mod answers;
mod baking;
mod emulation;
mod ignored;
pub mod looks;
mod masking;
pub mod mutation;
mod optix_plan;
pub mod plan;
pub mod programs;
pub mod reference;
mod reference_points;
pub mod scenes;
mod table;

pub use answers::Answers;
pub use baking::{bake, differing_sections, empty_cache, program};
pub use emulation::{Emulated, EmulatedWorld};
pub use ignored::Ignored;
pub use masking::{Masking, Structure};
pub use optix_plan::OptixPlan;
pub use table::Table;
