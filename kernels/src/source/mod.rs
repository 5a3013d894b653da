//! Where a query's rays come from. They are read or made where they are traced.

mod arrays;
mod device;
mod host;
mod series;

pub use arrays::RayArrays;
pub use device::DeviceSource;
pub use host::{Ambience, Pixels, RaySource};
pub use series::Series;
