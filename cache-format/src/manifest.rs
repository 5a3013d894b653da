//! The fixed-size records that describe a container file, and reading them.
//!
//! They hold only explicit little-endian integers and byte arrays, so an application's own `rkyv` features
//! cannot change their bytes.

use std::ops::Range;

use rayon::prelude::*;
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::rend::{u32_le, u64_le};
use rkyv::{Archive, Portable, Serialize};

use crate::Fault;

/// As in PNG, the first byte and the line ends show up a transfer in text mode.
pub const MAGIC: [u8; 8] = *b"\x89RKB\r\n\x1a\n";
/// Each section of the first version begins on a page. In the second, a smaller one begins on a line.
pub const VERSIONS: [u32; 2] = [1, 2];
pub const PAGE_BYTES: usize = 4096;
pub const LINE_BYTES: usize = 64;
/// Sections are hashed in chunks of this size, so that every core can page in and check its own.
pub const CHUNK_BYTES: usize = 1 << 20;

/// The start of a file.
#[derive(Archive, Serialize, Portable, CheckBytes, Clone, Copy)]
#[rkyv(as = Self)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(C)]
pub struct Header {
    pub magic: [u8; 8],
    pub version: u32_le,
    pub section_count: u32_le,
    pub file_length: u64_le,
    pub manifest_offset: u64_le,
    /// Of the fields above, then the manifest.
    pub hash: [u8; 32],
}

impl Header {
    pub fn hash_with(&self, manifest: &[u8]) -> [u8; 32] {
        let fields = &to_bytes(self)[..std::mem::offset_of!(Header, hash)];
        blake3::Hasher::new().update(fields).update(manifest).finalize().into()
    }
}

/// The manifest is an array of these. Neighbours with the same part key make up a part.
#[derive(Archive, Serialize, Portable, CheckBytes, Clone, Copy)]
#[rkyv(as = Self)]
#[bytecheck(crate = rkyv::bytecheck)]
#[repr(C)]
pub struct SectionRecord {
    pub part_kind: [u8; 16],
    pub part_key: [u8; 32],
    pub name: [u8; 16],
    pub version: u32_le,
    pub flags: u32_le,
    pub offset: u64_le,
    pub length: u64_le,
    pub hash: [u8; 32],
}

impl SectionRecord {
    pub const OPTIONAL: u32 = 1;
}

const _: () = assert!(size_of::<Header>() == 64 && size_of::<SectionRecord>() == 120);

/// The hash in a section's record.
pub fn hash_in_chunks(bytes: &[u8]) -> [u8; 32] {
    hash_of_chunks(bytes.len(), |index| hash_of_chunk(bytes, index))
}

pub fn hash_of_chunk(bytes: &[u8], index: usize) -> [u8; 32] {
    blake3::hash(&bytes[index * CHUNK_BYTES..bytes.len().min((index + 1) * CHUNK_BYTES)]).into()
}

pub fn hash_of_chunks(length: usize, hash_of_chunk: impl Fn(usize) -> [u8; 32] + Sync + Send) -> [u8; 32] {
    // Small sections are read while opening, which should not start a thread pool.
    let chunk_hashes: Vec<[u8; 32]> = match length.div_ceil(CHUNK_BYTES) {
        count @ ..=1 => (0..count).map(hash_of_chunk).collect(),
        count => (0..count).into_par_iter().map(hash_of_chunk).collect(),
    };
    blake3::hash(chunk_hashes.as_flattened()).into()
}

/// Whether `first_bytes` begin as a container does.
pub fn is_container(first_bytes: &[u8]) -> bool {
    first_bytes.starts_with(&MAGIC)
}

/// The least that a section of this length may have.
pub fn alignment(length: usize) -> usize {
    if length < PAGE_BYTES { LINE_BYTES } else { PAGE_BYTES }
}

/// Each section that `file` lists, and where its bytes are.
pub fn sections(file: &[u8]) -> Result<Vec<(&SectionRecord, Range<usize>)>, Fault> {
    let locate = |bytes| {
        let record: &SectionRecord = from_bytes(bytes)?;
        let range = byte_range(record.offset.to_native(), record.length.to_native(), file)?;
        (range.start % alignment(range.len()) == 0).then_some((record, range))
    };
    let sections: Option<_> =
        checked_manifest(file)?.chunks(size_of::<SectionRecord>()).map(locate).collect();
    sections.ok_or_else(|| Fault::Malformed("a section lies outside the file or off a page".into()))
}

/// The header at the `start` of a file, which was `found` to have so many bytes.
pub fn checked_header(start: &[u8], found: u64) -> Result<&Header, Fault> {
    if !is_container(start) {
        return Err(Fault::NotABundle);
    }
    let header: &Header =
        from_bytes(start).ok_or(Fault::WrongLength { found, expected: size_of::<Header>() as u64 })?;
    if header.version.to_native() > VERSIONS[1] {
        return Err(Fault::Newer(format!("version {} of the container", header.version)));
    }
    if header.file_length.to_native() != found {
        return Err(Fault::WrongLength { found, expected: header.file_length.to_native() });
    }
    Ok(header)
}

fn checked_manifest(file: &[u8]) -> Result<&[u8], Fault> {
    let header = checked_header(file, file.len() as u64)?;
    let length = u64::from(header.section_count.to_native()) * size_of::<SectionRecord>() as u64;
    byte_range(header.manifest_offset.to_native(), length, file)
        .map(|range| &file[range])
        .filter(|manifest| header.hash_with(manifest) == header.hash)
        .ok_or_else(|| Fault::Damaged("manifest".into()))
}

fn byte_range(offset: u64, length: u64, file: &[u8]) -> Option<Range<usize>> {
    let end = offset.checked_add(length).filter(|&end| end <= file.len() as u64)?;
    Some(offset as usize..end as usize)
}

type Serializer<'a> =
    rkyv::api::high::HighSerializer<Vec<u8>, rkyv::ser::allocator::ArenaHandle<'a>, Failure>;

pub fn to_bytes(record: &impl for<'a> Serialize<Serializer<'a>>) -> Vec<u8> {
    rkyv::api::high::to_bytes_in(record, Vec::new()).expect("writing to a vector cannot fail")
}

/// The record at the start of `bytes`, if there are enough of them.
pub fn from_bytes<T>(bytes: &[u8]) -> Option<&T>
where
    T: Portable + for<'a> CheckBytes<rkyv::api::high::HighValidator<'a, Failure>>,
{
    rkyv::access(bytes.get(..size_of::<T>())?).ok()
}
