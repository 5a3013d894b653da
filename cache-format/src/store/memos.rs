//! Memos: small hints beside the entries and parts. Losing one costs time or an explanation, never a result, so
//! one that cannot be read or written is no error.

use super::Store;
use super::layout::MEMOS;
use crate::{Error, Key, platform};

impl Store {
    /// The memo with this key, if it is whole.
    pub fn memo(&self, key: Key) -> Option<Vec<u8>> {
        let bytes = std::fs::read(self.path(MEMOS, key)).ok()?;
        let (hash, memo) = bytes.split_first_chunk()?;
        (blake3::hash(memo) == *hash).then(|| memo.to_vec())
    }

    /// Writes a memo. One with the key of an entry goes when that does; any other, once it is long unused.
    pub fn put_memo(&self, key: Key, memo: &[u8]) {
        let bytes = [blake3::hash(memo).as_bytes(), memo].concat();
        let _ = self.draft(MEMOS, key).and_then(|file| file.publish_bytes(&bytes));
    }

    /// Notes that a memo is still in use.
    pub fn keep_memo(&self, key: Key) {
        let _ = platform::touch(&self.path(MEMOS, key));
    }

    /// Deletes a memo, and says whether there was one.
    pub fn remove_memo(&self, key: Key) -> Result<bool, Error> {
        self.remove(MEMOS, key)
    }
}
