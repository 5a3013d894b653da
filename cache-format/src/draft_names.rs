//! How a file that is not published is named.

use std::path::Path;

const PREFIX: &str = ".raykiln-";
const SUFFIX: &str = ".tmp";
pub const EXTENSION: &str = SUFFIX.split_at(1).1;

pub fn builder() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(PREFIX).suffix(SUFFIX);
    builder
}

pub fn is_draft(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}
