//! Pins that no longer say which entry they protect.

use raykiln_cache_format::Store;
use raykiln_loader::{Fault, FileError};

use super::damage;

/// What is wrong with the pin that has this name, if anything.
pub fn check(store: &Store, name: &str) -> Result<(), FileError> {
    let (Some(key), Some(path)) = (store.pinned(name)?, store.pin_path(name)) else { return Ok(()) };
    // Only a repair takes a pinned entry. Any other key with no entry may be what is left of another key.
    match store.entry_path(key).exists() || damage::has_damage_note(store, key) {
        true => Ok(()),
        false => Err(FileError::Unusable { path, fault: Fault::DanglingPin }),
    }
}
