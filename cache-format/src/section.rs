//! Hashed plain data, in a mapping or in memory.

use std::marker::PhantomData;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bytemuck::Pod;
use rayon::prelude::*;

use crate::joining::{Joined, Run};
use crate::manifest::{CHUNK_BYTES, hash_in_chunks, hash_of_chunk, hash_of_chunks};
use crate::mapped_file::MappedFile;
use crate::{Error, Fault};

/// One version of one kind of section: an array of `T`.
pub struct SectionFormat<T> {
    /// The kind: at most 16 bytes of ASCII.
    pub name: &'static str,
    /// Raised whenever the meaning of the bytes changes.
    pub version: u32,
    /// Whether a reader that does not know this section may use the part without it.
    pub optional: bool,
    record: PhantomData<T>,
}

impl<T> SectionFormat<T> {
    /// A section that readers must understand.
    pub const fn required(name: &'static str, version: u32) -> Self {
        Self { name, version, optional: false, record: PhantomData }
    }

    /// A section that readers may skip.
    pub const fn optional(name: &'static str, version: u32) -> Self {
        Self { name, version, optional: true, record: PhantomData }
    }

    /// Its name and version, as [`Part::require_only`](crate::Part::require_only) takes them.
    pub const fn id(&self) -> (&'static str, u32) {
        (self.name, self.version)
    }
}

/// The owner of sections' bytes.
pub(crate) trait Storage: Send + Sync {
    fn bytes(&self) -> &[u8];

    /// `None` in memory.
    fn file(&self) -> Option<&MappedFile> {
        None
    }

    /// The sections that it is joined from, if any, each with its offset.
    fn pieces(&self) -> &[(usize, Section)] {
        &[]
    }
}

impl<T: Pod + Send + Sync> Storage for Vec<T> {
    fn bytes(&self) -> &[u8] {
        bytemuck::cast_slice(self)
    }
}

impl Storage for MappedFile {
    fn bytes(&self) -> &[u8] {
        &self.mapping
    }

    fn file(&self) -> Option<&MappedFile> {
        Some(self)
    }
}

/// Sections that are brought side by side when their bytes are first asked for.
struct Pieces {
    /// None is empty.
    pieces: Vec<(usize, Section)>,
    length: usize,
    /// Where they all lie in one storage, if they are side by side there already.
    in_place: Option<Range<usize>>,
    joined: OnceLock<Joined>,
}

impl Storage for Pieces {
    fn bytes(&self) -> &[u8] {
        if let Some(range) = &self.in_place {
            return &self.pieces[0].1.storage.bytes()[range.clone()];
        }
        let runs = self.pieces.iter().map(|(offset, piece)| Run {
            offset: *offset,
            bytes: piece.unverified(),
            is_mapped: piece.storage.file().is_some(),
        });
        let join = || {
            // An alias keeps the pages that it was made from. A tracer's start tries again, and reports a failure.
            self.pieces
                .iter()
                .filter_map(|(_, piece)| piece.storage.file())
                .for_each(|file| drop(file.secure()));
            Joined::new(&Vec::from_iter(runs), self.length)
        };
        self.joined.get_or_init(join).bytes()
    }

    fn pieces(&self) -> &[(usize, Section)] {
        &self.pieces
    }
}

/// An array of plain records with its hash. Clones share the bytes, and the outcome of checking them.
#[derive(Clone)]
pub struct Section {
    pub(crate) name: String,
    pub(crate) version: u32,
    pub(crate) optional: bool,
    pub(crate) hash: [u8; 32],
    pub(crate) storage: Arc<dyn Storage>,
    pub(crate) range: Range<usize>,
    pub(crate) checks: Arc<Checks>,
}

/// What is known so far of a section's bytes.
#[derive(Default)]
pub(crate) struct Checks {
    intact: OnceLock<bool>,
    chunk_hashes: OnceLock<Vec<OnceLock<[u8; 32]>>>,
}

impl Section {
    /// How many bytes are hashed at a time.
    pub const CHUNK_BYTES: usize = CHUNK_BYTES;

    /// Hashes `records` into a new section.
    pub fn new<T: Pod + Send + Sync>(format: &SectionFormat<T>, records: Vec<T>) -> Section {
        Section::of_run(format, 0..records.len(), &Arc::new(records))
    }

    /// The same for a run of records that other sections have the rest of.
    pub fn of_run<T: Pod + Send + Sync>(
        format: &SectionFormat<T>,
        run: Range<usize>,
        all: &Arc<Vec<T>>,
    ) -> Section {
        let range = run.start * size_of::<T>()..run.end * size_of::<T>();
        Section {
            name: format.name.to_owned(),
            version: format.version,
            optional: format.optional,
            hash: hash_in_chunks(&all.bytes()[range.clone()]),
            range,
            storage: all.clone(),
            checks: Arc::new(Checks { intact: true.into(), ..Checks::default() }),
        }
    }

    /// One section of several of a kind. Each begins at the next multiple of `stride`, itself a multiple of a page.
    pub(crate) fn joined<'a>(all: impl Iterator<Item = &'a Section>, stride: usize) -> Option<Section> {
        let (mut all, mut pieces, mut length) = (all.peekable(), Vec::new(), 0usize);
        let first = *all.peek()?;
        for piece in all.filter(|piece| piece.size() > 0) {
            let offset = length.next_multiple_of(stride);
            length = offset + piece.size();
            pieces.push((offset, piece.clone()));
        }
        let [(_, head), _, ..] = &pieces[..] else {
            return Some(pieces.pop().map_or_else(|| first.clone(), |(_, only)| only));
        };
        let follows = |(offset, piece): &(usize, Section)| {
            Arc::ptr_eq(&piece.storage, &head.storage) && piece.range.start == head.range.start + offset
        };
        let in_place = pieces.iter().all(follows).then(|| head.range.start..head.range.start + length);
        Some(Section {
            hash: blake3::hash(Vec::from_iter(pieces.iter().map(|(_, piece)| piece.hash)).as_flattened())
                .into(),
            range: 0..length,
            storage: Arc::new(Pieces { pieces, length, in_place, joined: OnceLock::new() }),
            checks: Arc::default(),
            ..first.clone()
        })
    }

    /// Its kind.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The version of its kind.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether a reader that does not know it may skip it.
    pub fn is_optional(&self) -> bool {
        self.optional
    }

    /// The hash that it was written with; of one that is joined from several, a hash of theirs.
    pub fn hash(&self) -> &[u8; 32] {
        &self.hash
    }

    /// The hash to write it with.
    pub(crate) fn hash_in_file(&self) -> [u8; 32] {
        if self.storage.pieces().is_empty() { self.hash } else { hash_in_chunks(self.unverified()) }
    }

    /// Its length in bytes.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// Its bytes, which the first call checks against the hash.
    pub fn verified(&self) -> Result<&[u8], Error> {
        let bytes = self.unverified();
        match self.storage.pieces() {
            [] => self.check(bytes)?,
            _ if self.checks.intact.get().is_some() => {}
            pieces => {
                let check =
                    |(offset, piece): &(usize, Section)| piece.check(&bytes[*offset..][..piece.size()]);
                match pieces.iter().filter(|(_, piece)| !piece.is_hashed()).map(|(_, it)| it.size()).sum() {
                    ..=CHUNK_BYTES => pieces.iter().try_for_each(check)?,
                    _ => pieces.par_iter().try_for_each(check)?,
                }
                self.checks.intact.get_or_init(|| true);
            }
        }
        Ok(bytes)
    }

    /// `bytes` are its own, wherever they are seen.
    fn check(&self, bytes: &[u8]) -> Result<(), Error> {
        // Hashing inside `get_or_init` could deadlock: a waiting rayon thread may take on another caller's job.
        let is_intact = || {
            let known: Option<Vec<_>> = self.chunk_hashes().iter().map(|hash| hash.get().copied()).collect();
            let by_chunk = || hash_of_chunks(bytes.len(), |index| self.hash_of_chunk(bytes, index));
            known.map_or_else(by_chunk, |hashes| blake3::hash(hashes.as_flattened()).into()) == self.hash
        };
        let intact = self.checks.intact.get().copied().unwrap_or_else(is_intact);
        if *self.checks.intact.get_or_init(|| intact) {
            return Ok(());
        }
        self.storage.file().inspect(|file| file.note_damage());
        Err(self.error(Fault::Damaged(format!("{} section", self.name))))
    }

    fn is_hashed(&self) -> bool {
        self.checks.intact.get().is_some() || self.chunk_hashes().iter().all(|hash| hash.get().is_some())
    }

    /// Does what [`Section::verified`] would for one chunk, which then lies in this core's cache.
    pub fn hash_ahead(&self, chunk: usize) {
        if self.checks.intact.get().is_some() {
            return;
        }
        let (bytes, pieces, start) = (self.unverified(), self.storage.pieces(), chunk * CHUNK_BYTES);
        if pieces.is_empty() {
            self.hash_of_chunk(bytes, chunk);
        }
        // Of each piece, the chunk that begins within this one.
        let reaching = &pieces[pieces.partition_point(|(offset, piece)| offset + piece.size() <= start)..];
        for (offset, piece) in reaching.iter().take_while(|(offset, _)| *offset < start + CHUNK_BYTES) {
            let own = start.saturating_sub(*offset).div_ceil(CHUNK_BYTES);
            if own * CHUNK_BYTES < piece.size() && piece.checks.intact.get().is_none() {
                piece.hash_of_chunk(&bytes[*offset..][..piece.size()], own);
            }
        }
    }

    fn chunk_hashes(&self) -> &[OnceLock<[u8; 32]>] {
        self.checks.chunk_hashes.get_or_init(|| vec![OnceLock::new(); self.size().div_ceil(CHUNK_BYTES)])
    }

    fn hash_of_chunk(&self, bytes: &[u8], index: usize) -> [u8; 32] {
        *self.chunk_hashes()[index].get_or_init(|| hash_of_chunk(bytes, index))
    }

    /// Takes the bytes on trust, so that [`Section::verified`] costs nothing.
    ///
    /// # Safety
    /// They must be as they were written: code that runs on a GPU follows offsets in them unchecked.
    pub unsafe fn assume_intact(&self) {
        self.checks.intact.get_or_init(|| true);
    }

    /// Its bytes, whatever has become of them.
    #[inline]
    pub fn unverified(&self) -> &[u8] {
        &self.storage.bytes()[self.range.clone()]
    }

    pub(crate) fn error(&self, fault: Fault) -> Error {
        fault.at(self.storage.file().map_or(Path::new("(in memory)"), |file| &file.path))
    }
}
