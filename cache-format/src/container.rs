//! The one file format: a header, a manifest, and aligned sections.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, IoSlice, Read, Write};
use std::path::Path;
use std::sync::Arc;

pub use crate::manifest::is_container;
use crate::manifest::{self, Header, MAGIC, PAGE_BYTES, SectionRecord, VERSIONS};
use crate::mapped_file::MappedFile;
use crate::pack_layout::{ARRAYS, LAYOUT, LAYOUT_KEY, PACK, WIDEST_STRIDE};
use crate::{Error, Fault, Key, Name, Part, PendingFile, Section, crash};

/// Maps a file and lists its parts. Only the header and the manifest are read.
pub fn open(path: &Path) -> Result<Vec<Part>, Error> {
    // Opening a pipe would wait for its writer.
    if !path.metadata().map_err(Error::io("open", path))?.is_file() {
        return Err(Fault::NotABundle.at(path));
    }
    map(&File::open(path).map_err(Error::io("open", path))?, path)
}

pub(crate) fn map(file: &File, path: &Path) -> Result<Vec<Part>, Error> {
    let file = Arc::new(MappedFile::new(file, path)?);
    crash::watch_mapping(&file);
    list_parts(&file).map_err(|fault| fault.at(path))
}

/// How many bytes [`check_start`] needs.
pub const START_BYTES: usize = size_of::<Header>();

/// Whether a file of this length can begin so, before the rest of it is there.
pub fn check_start(start: &[u8], length: u64) -> Result<(), Fault> {
    #[repr(align(8))]
    struct Aligned([u8; START_BYTES]);
    let whole = start.first_chunk().map(|&bytes| Aligned(bytes));
    manifest::checked_header(whole.as_ref().map_or(start, |whole| &whole.0), length).map(drop)
}

/// Kinds end up in messages.
fn printable(kind: [u8; 16]) -> String {
    Name(kind).as_str().chars().take_while(char::is_ascii_graphic).collect()
}

fn list_parts(file: &Arc<MappedFile>) -> Result<Vec<Part>, Fault> {
    let mut parts: Vec<Part> = Vec::new();
    for (record, range) in manifest::sections(&file.mapping)? {
        let section = Section {
            name: printable(record.name),
            version: record.version.to_native(),
            optional: record.flags.to_native() & SectionRecord::OPTIONAL != 0,
            hash: record.hash,
            storage: file.clone(),
            range,
            checks: Arc::default(),
        };
        let key = Key(record.part_key);
        match parts.last_mut() {
            Some(part) if part.key == key => part.sections.push(section),
            _ => parts.push(Part::new(&printable(record.part_kind), key, vec![section])),
        }
    }
    Ok(parts)
}

/// Each section of `parts` with its offset in their file, and that file's length.
///
/// The arrays of several packs lie as they are joined, so an export is used in place.
fn place(parts: &[Part]) -> (Vec<(&Part, &Section, usize)>, usize) {
    let sections = parts.iter().flat_map(|part| part.sections.iter().map(move |section| (part, section, 0)));
    let (mut placed, is_tight) = (Vec::from_iter(sections), is_tight(parts));
    let mut end = size_of::<Header>() + placed.len() * size_of::<SectionRecord>();
    let has_packs = parts.iter().filter(|part| part.kind == PACK).count() > 1;
    let array_of = |part: &Part, section: &Section| {
        ARRAYS.iter().position(|&(name, _)| has_packs && part.kind == PACK && name == section.name)
    };
    // An empty section needs no place of its own.
    let mut in_file = Vec::from_iter(placed.iter_mut().filter(|(_, section, _)| section.size() > 0));
    in_file.sort_by_key(|(part, section, _)| array_of(part, section));
    for run in in_file.chunk_by_mut(|a, b| array_of(a.0, a.1) == array_of(b.0, b.1)) {
        let (array, start) = (array_of(run[0].0, run[0].1), end.next_multiple_of(PAGE_BYTES));
        for (_, section, offset) in run.iter_mut().map(|it| &mut **it) {
            *offset = match array {
                Some(array) => start + end.saturating_sub(start).next_multiple_of(ARRAYS[array].1),
                None if is_tight => end.next_multiple_of(manifest::alignment(section.size())),
                None => end.next_multiple_of(PAGE_BYTES),
            };
            end = *offset + section.size();
        }
    }
    (placed, end)
}

/// Whether the file is of the second version. What 0.1 can make use of stays in the first.
fn is_tight(parts: &[Part]) -> bool {
    parts.iter().any(|part| [PACK, LAYOUT].contains(&part.kind()) || part.has(&LAYOUT_KEY))
}

/// The length of the file that holds `parts`.
pub fn length(parts: &[Part]) -> u64 {
    place(parts).1 as u64
}

/// The bytes of the file that holds `parts`, in order. Each section is verified, and none is copied.
pub fn pieces(parts: &[Part]) -> Result<Vec<Cow<'_, [u8]>>, Error> {
    let (mut placed, length) = place(parts);
    let records = placed.iter().map(|&(part, section, offset)| record(part, section, offset));
    let manifest: Vec<u8> = records.flat_map(|record| manifest::to_bytes(&record)).collect();
    let mut header = Header {
        magic: MAGIC,
        version: VERSIONS[usize::from(is_tight(parts))].into(),
        section_count: (placed.len() as u32).into(),
        file_length: (length as u64).into(),
        manifest_offset: (size_of::<Header>() as u64).into(),
        hash: [0; 32],
    };
    header.hash = header.hash_with(&manifest);

    let mut end = size_of::<Header>() + manifest.len();
    let mut pieces = vec![manifest::to_bytes(&header).into(), manifest.into()];
    placed.sort_by_key(|&(.., offset)| offset);
    for (_, section, offset) in placed.into_iter().filter(|(_, section, _)| section.size() > 0) {
        pieces.extend([&[0; WIDEST_STRIDE][..offset - end], section.verified()?].map(Cow::Borrowed));
        end = offset + section.size();
    }
    Ok(pieces)
}

/// Whether the regular file at `path` is the one that holds `parts`.
pub(crate) fn holds(path: &Path, parts: &[Part]) -> bool {
    let compare = || {
        let mut file =
            File::open(path).ok().filter(|file| file.metadata().is_ok_and(|it| it.len() == length(parts)))?;
        let mut found = vec![0; manifest::CHUNK_BYTES];
        pieces(parts).ok()?.iter().flat_map(|piece| piece.chunks(manifest::CHUNK_BYTES)).try_for_each(
            |wanted| {
                let found = &mut found[..wanted.len()];
                (file.read_exact(found).is_ok() && found == wanted).then_some(())
            },
        )
    };
    compare().is_some()
}

/// Writes `parts` to a file, and returns its length.
pub fn write(file: &mut PendingFile, parts: &[Part]) -> Result<u64, Error> {
    parts.iter().try_for_each(Part::check_unchanged)?;
    let written = pieces(parts).map(|pieces| write_together(file, &pieces));
    parts.iter().try_for_each(Part::check_unchanged)?;
    written?.map_err(Error::io("write", file.path()))?;
    Ok(length(parts))
}

/// In few calls, so that the page cache takes the file in huge pages, which are the sooner mapped and traced.
fn write_together(file: &mut PendingFile, pieces: &[Cow<[u8]>]) -> io::Result<()> {
    let mut slices =
        Vec::from_iter(pieces.iter().filter(|piece| !piece.is_empty()).map(|piece| IoSlice::new(piece)));
    let mut rest = &mut slices[..];
    while !rest.is_empty() {
        match file.write_vectored(rest) {
            Ok(0) => return Err(io::ErrorKind::WriteZero.into()),
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            written => IoSlice::advance_slices(&mut rest, written?),
        }
    }
    Ok(())
}

fn record(part: &Part, section: &Section, offset: usize) -> SectionRecord {
    SectionRecord {
        part_kind: Name::new(&part.kind).expect("a kind has at most 16 bytes").0,
        part_key: part.key.0,
        name: Name::new(&section.name).expect("a kind has at most 16 bytes").0,
        version: section.version.into(),
        flags: if section.optional { SectionRecord::OPTIONAL } else { 0 }.into(),
        offset: (offset as u64).into(),
        length: (section.size() as u64).into(),
        hash: section.hash_in_file(),
    }
}
