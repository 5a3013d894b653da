//! A file's identity.

/// What Unix knows of a file, and a copy or an edit cannot keep.
pub struct Inode {
    /// The device's number, and the file's on it.
    pub id: [u64; 2],
    /// When its bytes or its metadata last changed.
    pub changed: std::time::SystemTime,
}
