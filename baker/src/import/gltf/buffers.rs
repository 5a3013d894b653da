//! Reads the buffers and images that a scene [needs](super::needs), and those alone.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};

use data_url::{DataUrl, DataUrlError};
use raykiln_cache_format::Key;

use super::blob::{Blob, Purpose, image_place};
use super::container::Container;
use super::document::Document;
use crate::import::ErrorKind;
use crate::import::confinement::Confinement;
use crate::import::fault::{At, Fault, Result, quoted, refuse};
use crate::import::files::{self, Contents, Located};
use crate::import::fingerprint::FilePrint;

/// The bytes behind a document.
pub struct Buffers {
    container: Container,
    homes: BTreeMap<Blob, Home>,
    /// Each file once, however many buffers name it.
    files: Vec<Contents>,
    /// Each relative path once, with the number of its file.
    names: BTreeMap<PathBuf, usize>,
}

/// Where a blob's bytes are.
#[derive(Clone, Copy)]
enum Home {
    BinaryChunk,
    DataUri,
    File(usize),
}

/// A file that is about to be read.
struct Wanted {
    real_path: PathBuf,
    length: usize,
    first_need: (Blob, Purpose),
    is_second_choice: bool,
}

impl Buffers {
    /// Reads the buffers of the scene at `path`.
    pub fn read(
        container: Container,
        document: &Document,
        needs: &BTreeMap<Blob, Purpose>,
        path: &Path,
        confinement: &Confinement,
    ) -> Result<Buffers> {
        let mut wanted = Vec::new();
        let (mut file_numbers, mut names) = (HashMap::new(), BTreeMap::new());
        let mut locate = |need @ (blob, _): (Blob, Purpose)| match blob.uri(document) {
            None | Some("") if blob == Blob::Buffer(0) && container.binary().is_some() => {
                Ok(Home::BinaryChunk)
            }
            None | Some("") => refuse!(Invalid, "the buffer is missing: it has no URI, and is no GLB chunk"),
            Some(uri) if !matches!(DataUrl::process(uri), Err(DataUrlError::NotADataUrl)) => {
                Ok(Home::DataUri)
            }
            Some(uri) => {
                let Located { name, real_path, is_second_choice } =
                    files::locate(uri, &path.with_file_name(""))?;
                let number = *file_numbers.entry(real_path.clone()).or_insert_with(|| {
                    wanted.push(Wanted { real_path, length: 0, first_need: need, is_second_choice });
                    wanted.len() - 1
                });
                names.insert(name.components().filter(|part| *part != Component::CurDir).collect(), number);
                wanted[number].length = wanted[number].length.max(blob.length(document));
                wanted[number].is_second_choice |= is_second_choice;
                Ok(Home::File(number))
            }
        };
        let mut homes = BTreeMap::new();
        let blame = |(blob, purpose): (Blob, Purpose)| {
            move |fault: Fault| match purpose {
                Purpose::Geometry => fault.at(place(document, blob)),
                Purpose::Surfaces => fault.at(place(document, blob)).of_surfaces(),
            }
        };
        for (&blob, &purpose) in needs {
            homes.insert(blob, locate((blob, purpose)).map_err(blame((blob, purpose)))?);
        }
        let real_paths = Vec::from_iter(wanted.iter().map(|file| file.real_path.as_path()));
        for file in &wanted {
            confinement.admit(&file.real_path, &real_paths).map_err(blame(file.first_need))?;
        }
        let read = |file: &Wanted| read_file(file).map_err(blame(file.first_need));
        Ok(Buffers { container, homes, names, files: wanted.iter().map(read).collect::<Result<_>>()? })
    }

    /// How much was read from disk.
    pub fn input_bytes(&self) -> usize {
        self.container.len() + self.files.iter().map(|file| file.bytes.len()).sum::<usize>()
    }

    /// The other files, by their paths from the scene's folder.
    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.names.keys()
    }

    /// Hashes the bytes that are used of each file. `stamp` is the glTF file's, which comes first.
    pub fn prints(&self, stamp: Option<Key>) -> Vec<FilePrint> {
        let hash = |pieces: &[&[u8]]| {
            pieces.iter().fold(Key::builder("raykiln file"), |key, it| key.input(it)).finish()
        };
        let is_binary_used = self.homes.values().any(|home| matches!(home, Home::BinaryChunk));
        let binary = self.container.binary().filter(|_| is_binary_used).unwrap_or_default();
        let own = FilePrint::new(None, hash(&[self.container.json_bytes(), binary]), stamp);
        let hashes: Vec<Key> = self.files.iter().map(|file| hash(&[&file.bytes])).collect();
        let others = self.names.iter().map(|(name, &number)| {
            FilePrint::new(
                Some(name.to_string_lossy().into_owned()),
                hashes[number],
                self.files[number].stamp,
            )
        });
        [own].into_iter().chain(others).collect()
    }

    /// Every buffer's bytes, at its declared length. One that is not needed is empty.
    pub fn contents(&self, document: &Document) -> Result<Vec<Cow<'_, [u8]>>> {
        let content = |index: usize| {
            let blob = Blob::Buffer(index);
            let Some(bytes) = self.bytes(document, blob) else { return Ok(Cow::default()) };
            bytes.and_then(|bytes| cut(bytes, blob.length(document))).at(place(document, blob))
        };
        (0..document.buffers.len()).map(content).collect()
    }

    /// `None` where it has not been read.
    pub fn bytes(&self, document: &Document, blob: Blob) -> Option<Result<Cow<'_, [u8]>>> {
        Some(match self.homes.get(&blob)? {
            Home::BinaryChunk => Ok(self.container.binary().unwrap_or_default().into()),
            Home::DataUri => decode_data_uri(blob.uri(document).unwrap_or_default()).map(Cow::from),
            Home::File(number) => Ok(Cow::from(&self.files[*number].bytes)),
        })
    }
}

fn place(document: &Document, blob: Blob) -> String {
    match (blob, blob.uri(document)) {
        (Blob::Image(index), _) => image_place(document, index),
        (Blob::Buffer(index), Some(uri)) if !uri.starts_with("data:") => {
            format!("buffers[{index}] ({})", quoted(uri))
        }
        (Blob::Buffer(index), _) => format!("buffers[{index}]"),
    }
}

fn read_file(file: &Wanted) -> Result<Contents> {
    let contents = files::read(&file.real_path, file.length as u64)?;
    files::refuse_lfs_pointer(&contents.bytes)?;
    // With no stamp it is looked for at each bake, so a first choice that appears is noticed.
    Ok(Contents { stamp: contents.stamp.filter(|_| !file.is_second_choice), ..contents })
}

fn decode_data_uri(uri: &str) -> Result<Vec<u8>> {
    let url = DataUrl::process(uri).map_err(|error| ErrorKind::Invalid.because(error));
    let decoded = url.and_then(|url| url.decode_to_vec().map_err(|error| ErrorKind::Invalid.because(error)));
    decoded.map(|(bytes, _fragment)| bytes).at("broken data URI")
}

fn cut(bytes: Cow<'_, [u8]>, length: usize) -> Result<Cow<'_, [u8]>> {
    let found = bytes.len();
    if found < length {
        refuse!(Invalid, "the buffer is too short: it has {found} bytes, and its byteLength is {length}");
    }
    Ok(match bytes {
        Cow::Borrowed(bytes) => bytes[..length].into(),
        Cow::Owned(mut bytes) => {
            bytes.truncate(length);
            bytes.into()
        }
    })
}
