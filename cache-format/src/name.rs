//! Names in records.

use bytemuck::{Pod, Zeroable};

/// At most `N` bytes of UTF-8, padded with zeros.
#[repr(transparent)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Name<const N: usize>(pub(crate) [u8; N]);

impl<const N: usize> Name<N> {
    /// `None` unless it would come back whole.
    pub fn new(text: &str) -> Option<Self> {
        let mut name = Name([0; N]);
        name.0.get_mut(..text.len())?.copy_from_slice(text.as_bytes());
        (name.as_str() == text).then_some(name)
    }

    /// A forged one ends where it stops being UTF-8.
    pub fn as_str(&self) -> &str {
        let text = self.0.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        &text[..text.find('\0').unwrap_or(text.len())]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_kept_whole_or_refused() {
        assert_eq!(
            ["", "é", "four"].map(|text| Name::<4>::new(text).unwrap().0),
            [[0; 4], *b"\xc3\xa9\0\0", *b"four"]
        );
        assert!(["fives", "abcé", "a\0b"].into_iter().all(|text| Name::<4>::new(text).is_none()));
        assert_eq!([Name(*b"a\0bc").as_str(), Name(*b"ab\xffc").as_str()], ["a", "ab"]);
    }
}
