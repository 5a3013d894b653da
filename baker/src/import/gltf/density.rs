//! Refusing JSON that would take far more memory than its length: each object takes a hundred bytes or so, even `{}`.

use crate::import::fault::{Result, refuse};

const FREE_OBJECTS: usize = 1 << 19;
/// A node that is placed takes more, with the index that places it.
const BYTES_PER_OBJECT: usize = 16;

pub fn check(text: &str) -> Result<()> {
    let limit = FREE_OBJECTS + text.len() / BYTES_PER_OBJECT;
    if text.len() > limit && count_objects(text.as_bytes()) > limit {
        refuse!(
            TooLarge,
            "it has over {limit} objects, the limit for {} bytes of JSON; remove those that are not used",
            text.len()
        );
    }
    Ok(())
}

/// The items of the top-level arrays, and the objects within those.
fn count_objects(text: &[u8]) -> usize {
    let (mut count, mut depth, mut place) = (0, 0usize, 0);
    while let Some(&byte) = text.get(place) {
        place += 1;
        match byte {
            b'"' => place = end_of_string(text, place),
            b'{' | b'[' => (count, depth) = (count + usize::from(byte == b'{' && depth > 2), depth + 1),
            b'}' | b']' => depth = depth.saturating_sub(1),
            b',' => count += usize::from(depth == 2),
            _ => {}
        }
    }
    count
}

fn end_of_string(text: &[u8], mut place: usize) -> usize {
    while let Some(distance) = text.get(place..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
        if text[place + distance] == b'"' {
            return place + distance + 1;
        }
        place += distance + 2;
    }
    text.len()
}

#[test]
fn what_is_in_a_string_or_a_list_of_numbers_is_not_counted() {
    assert_eq!(
        count_objects(br#"{"nodes": [{"name": "{,\"{,", "children": [1, 2]}, {}, {"extras": {}}]}"#),
        3
    );
}
