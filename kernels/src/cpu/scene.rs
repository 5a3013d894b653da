//! What rays are traced through.

use raykiln_cache_format::parts::tree::Bvh;

use crate::ids::Ids;
use crate::sieve::Sieve;
use crate::surfaces::Attributes;
use crate::windings::Windings;

/// A bundle under a filter.
#[derive(Clone, Copy, Default)]
pub struct Scene<'a> {
    /// Its tree.
    pub bvh: Bvh<'a>,
    /// What they pass through.
    pub sieve: Option<&'a Sieve>,
    /// Where a field needs them.
    pub ids: Option<&'a Ids>,
    /// Likewise.
    pub attributes: Option<&'a Attributes>,
    /// Likewise, of what the sieve keeps.
    pub windings: Option<&'a Windings>,
}
