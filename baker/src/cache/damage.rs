//! Telling damage from other faults, and remembering it until the next bake has explained itself.

use raykiln_cache_format::{Key, Store};
use raykiln_loader::{Fault, FileError};

/// Whether an error shows that a file is of no use to anyone: not only to this version, or this user.
pub fn is_damage(error: &FileError) -> bool {
    matches!(error, FileError::Unusable { fault, .. } if !matches!(fault, Fault::Newer(_)))
}

fn tombstone(key: Key) -> Key {
    Key::builder("raykiln dropped as damaged").input(key.as_bytes()).finish()
}

/// Remembers that an entry or a part went because it was damaged.
pub fn note_damage(store: &Store, key: Key) {
    store.put_memo(tombstone(key), &[]);
}

/// Whether [`note_damage`] was called since [`forget_damage`] last was.
pub fn has_damage_note(store: &Store, key: Key) -> bool {
    store.memo(tombstone(key)).is_some()
}

pub fn forget_damage(store: &Store, key: Key) {
    let _ = store.remove_memo(tombstone(key));
}
