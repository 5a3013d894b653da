//! Nodes or materials, by index or by pattern.

use std::ffi::c_char;

use raykiln_loader::Selector;

use crate::arguments::{array, text};
use crate::status::Failure;

/// Some nodes with their descendants, or some materials. One that selects nothing is refused.
#[repr(C)]
pub struct RaykilnSelector {
    /// A glob over their names, in UTF-8 and any case. Null to select by `index`.
    pub pattern: *const c_char,
    /// The index in the source.
    pub index: u32,
}

/// # Safety
/// The array and its patterns must be as the header describes them.
pub unsafe fn selectors(
    given: *const RaykilnSelector,
    count: usize,
    name: &str,
) -> Result<Vec<Selector>, Failure> {
    let selector = |one: &RaykilnSelector| match one.pattern.is_null() {
        true => Ok(one.index.into()),
        // SAFETY: as the caller promised.
        false => unsafe { text(one.pattern, "pattern") }.map(Selector::from),
    };
    // SAFETY: as the caller promised.
    unsafe { array(given, count, name) }?.iter().map(selector).collect()
}
