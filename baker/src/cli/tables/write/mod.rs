//! Writes arrays and tables.

mod cloud;
mod csv;
mod hits;
mod npy;

pub use self::cloud::{CloudWriter, is_far};
pub use self::csv::CsvWriter;
pub use self::hits::{HitFile, HitWriter};
pub use self::npy::write_array_header;
