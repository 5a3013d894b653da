//! Where a query's rays come from. They are read or made where they are traced.

mod ambient;
mod approach;
mod arrays;
mod device;
pub(crate) mod divisor;
mod host;
mod poses;
mod series;

pub use ambient::{Ambience, SeenSurface};
pub use approach::Ball;
pub use arrays::RayArrays;
pub use device::{DeviceSeries, DeviceSource};
pub use host::{RaySource, grade_of};
pub(crate) use poses::Pose;
pub use poses::{PoseForm, Poses};
pub use series::Series;
