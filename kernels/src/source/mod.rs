//! Where a query's rays come from. They are read or made where they are traced.

mod approach;
mod arrays;
mod device;
mod host;
mod series;

pub use approach::Ball;
pub use arrays::RayArrays;
pub use device::DeviceSource;
pub use host::{Ambience, Pixels, RaySource};
pub use series::Series;
