//! A scene's alpha and attributes, at a point of a triangle. The twin of `cuda/raykiln/surfaces.cuh`.

mod alpha;
mod attributes;
mod point;
mod texture;

pub(crate) use alpha::{is_uniform, opacity_at};
pub use attributes::Attributes;
pub(crate) use attributes::Shaded;
pub(crate) use point::Point;
