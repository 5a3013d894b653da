//! What a container must know of a scene's pieces, to lay out their sections as they are joined.

use crate::{Key, SectionFormat};

/// The kind of a part with a scene's instances and IAS.
pub const LAYOUT: &str = "layout";
/// The kind of a part with GASes.
pub const PACK: &str = "pack";
/// A scene part that has this holds only its summary, names and ids.
pub const LAYOUT_KEY: SectionFormat<Key> = SectionFormat::required("layout", 1);

/// The sections of a pack that are joined. Each pack's begins at a multiple of so many bytes: whole pages of whole records.
pub const ARRAYS: [(&str, usize); 5] =
    [("nodes", WIDEST_STRIDE), ("pairs", 8192), ("source-pairs", 8192), ("tags", 4096), ("vertices", 4096)];
pub const WIDEST_STRIDE: usize = 20480;
