//! Where a query's rays come from. They are read or made where they are traced.

mod ambient;
mod approach;
mod arrays;
mod device;
mod host;
mod poses;
mod series;

pub use ambient::{Ambience, SeenSurface};
pub use approach::Ball;
pub use arrays::RayArrays;
pub use device::DeviceSource;
pub use host::RaySource;
pub use poses::{PoseForm, Poses};
pub use series::Series;
