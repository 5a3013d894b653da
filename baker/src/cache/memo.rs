//! What the baker remembers between bakes, as JSON in the store's memos.

use std::path::Path;

use raykiln_cache_format::{Key, KeyBuilder, Store};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A memo that this version can read.
pub fn read<T: DeserializeOwned>(store: &Store, key: Key) -> Option<T> {
    parse(&store.memo(key)?)
}

pub fn parse<T: DeserializeOwned>(memo: &[u8]) -> Option<T> {
    serde_json::from_slice(memo).ok()
}

pub fn write(store: &Store, key: Key, memo: &impl Serialize) {
    store.put_memo(key, &serde_json::to_vec(memo).expect("a memo holds only text and numbers"));
}

/// Writes `memo`, or only keeps it where it equals the `earlier` one.
pub fn update<T: Serialize + PartialEq>(store: &Store, key: Key, earlier: Option<&T>, memo: &T) {
    if earlier == Some(memo) { store.keep_memo(key) } else { write(store, key, memo) }
}

/// Starts the key of a memo about the file at `path`.
pub fn key_for_file(purpose: &str, path: &Path) -> KeyBuilder {
    Key::builder(purpose).input(identity(path).as_os_str().as_encoded_bytes())
}

/// One name for a file, from any working folder. A link keeps its own name, as its buffers lie beside it.
pub fn identity(path: &Path) -> std::path::PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    // Its folder may have gone.
    let real = |folder: &Path| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?));
    path.ancestors().skip(1).find_map(real).unwrap_or(path)
}
