//! Which kind of table a path names.

use std::path::Path;

use raykiln_cache_format::Destination;

use super::error::Fault;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Npy,
    Csv,
    Ply,
}

impl Format {
    pub fn of(path: &Path) -> Result<Self, Fault> {
        match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("npy") => Ok(Self::Npy),
            Some(extension) if extension.eq_ignore_ascii_case("csv") => Ok(Self::Csv),
            Some(extension) if extension.eq_ignore_ascii_case("ply") => Ok(Self::Ply),
            _ => Err(Fault::UnknownFormat),
        }
    }

    /// The same, but `/dev/stdout` and the like take text.
    pub fn of_output(path: &Path) -> Result<Self, Fault> {
        let is_stream =
            || matches!(Destination::of(path), Ok(Destination::Descriptor(_) | Destination::Device(_)));
        Self::of(path).or_else(|fault| if is_stream() && !path.is_dir() { Ok(Self::Csv) } else { Err(fault) })
    }
}
