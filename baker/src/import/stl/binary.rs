//! Binary STL: a header of 80 bytes that mean nothing, a count, and 50 bytes for each triangle.

use bytemuck::pod_read_unaligned;
use rayon::prelude::*;

use crate::import::fault::{At, Result, refuse};
use crate::import::limits::{self, MAX_ELEMENTS};

pub const HEADER_BYTES: usize = 84;
const FACET_BYTES: usize = 50;
/// Where a facet's corners are, after a normal that is not to be trusted.
const CORNERS: std::ops::Range<usize> = 12..48;

fn count(bytes: &[u8]) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(HEADER_BYTES - 4..)?.first_chunk()?) as usize)
}

/// Whether the count gives the size, but for a few bytes that some programs add. Text does so only from 7 GB on.
pub fn fits(bytes: &[u8]) -> bool {
    let rest = count(bytes).and_then(|count| bytes.len().checked_sub(HEADER_BYTES + FACET_BYTES * count));
    rest.is_some_and(|rest| rest < FACET_BYTES)
}

/// The facets of each solid. Several are files that were joined.
pub fn solids(bytes: &[u8]) -> Result<Vec<&[u8]>> {
    let (mut solids, mut rest) = (Vec::new(), bytes);
    while solids.is_empty() || (rest.len() >= FACET_BYTES && rest.iter().any(|&byte| byte != 0)) {
        let offset = bytes.len() - rest.len();
        let length = length_of_facets(rest, solids.is_empty())
            .at(format_args!("offset {}", offset + HEADER_BYTES - 4))?;
        let (solid, after) = rest[HEADER_BYTES..].split_at(length);
        solids.push(solid);
        rest = after;
    }
    Ok(solids)
}

fn length_of_facets(bytes: &[u8], is_first: bool) -> Result<usize> {
    let room = bytes.len().saturating_sub(HEADER_BYTES);
    let count = match count(bytes) {
        // A program that writes to a pipe cannot go back to fill it in.
        Some(0) if is_first && room.is_multiple_of(FACET_BYTES) => room / FACET_BYTES,
        Some(count) if count <= room / FACET_BYTES && (is_first || count > 0) => count,
        _ if !is_first => refuse!(
            Invalid,
            "the triangles that the STL file counts are followed by {} bytes that are no further solid",
            bytes.len()
        ),
        Some(count) => refuse!(
            Invalid,
            "the STL file is cut short: it counts {count} triangles, and has room for {}",
            room / FACET_BYTES
        ),
        None => refuse!(Invalid, "the STL file is cut short, within its header"),
    };
    limits::check(3 * count, MAX_ELEMENTS, "vertices").map(|()| count * FACET_BYTES)
}

pub fn vertices(facets: &[u8]) -> Vec<[f32; 3]> {
    let corners = |facet: &[u8]| pod_read_unaligned::<[[f32; 3]; 3]>(&facet[CORNERS]);
    facets.par_chunks_exact(FACET_BYTES).map(corners).collect::<Vec<_>>().into_flattened()
}
