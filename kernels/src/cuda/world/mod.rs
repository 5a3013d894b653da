//! A world on the GPU, and the launches of `cuda/world.cu` and `cuda/world_crossings.cu`.

mod stage;
mod tier;
mod trace;

pub use stage::{Changing, Stage};
pub use tier::{DeviceTier, Planting};
pub use trace::{DeviceAsset, DeviceWorld, WorldWork};
