//! Telling a missing file from a forbidden one. S3 denies both to whoever may not list the bucket.
//!
//! So writers leave an empty file, and whoever can read that takes a denial for a miss.

use super::Remote;
use super::address::{Address, Cloud};
use super::connection::Connection;
use super::failure::Failure;

fn marker() -> [String; 2] {
    ["memos", "readable"].map(String::from)
}

impl Remote {
    fn is_s3(&self) -> bool {
        matches!(self.address, Address::Cloud(Cloud::Amazon, ..))
    }

    fn has_marker(&self, connection: &Connection) -> bool {
        let look =
            || connection.has(&marker()).is_ok_and(|has| has).then(|| self.has_marker.get_or_init(|| ()));
        self.has_marker.get().or_else(look).is_some()
    }

    /// What was `fetched`, or nothing where it was denied only for being absent.
    pub(super) fn or_missing<T>(
        &self,
        connection: &Connection,
        fetched: Result<Option<T>, Failure>,
    ) -> Result<Option<T>, Failure> {
        match fetched {
            Err(Failure::Refused) if self.is_s3() && self.has_marker(connection) => Ok(None),
            fetched => fetched,
        }
    }

    pub(super) fn leave_marker(&self, connection: &Connection) {
        if self.is_s3() && !self.has_marker(connection) {
            // Without it, some readers are only warned of each miss.
            let _ = connection.put_small(&marker(), Vec::new());
        }
    }
}
