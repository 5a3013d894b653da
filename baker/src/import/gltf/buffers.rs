//! Finds the buffers that hold a scene's geometry, and reads those alone.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use data_url::{DataUrl, DataUrlError};
use raykiln_cache_format::Key;

use super::container::{Container, LFS_POINTER, is_lfs_pointer};
use super::document::{Buffer, Document};
use super::hierarchy::Hierarchy;
use super::json::Whole;
use super::topology::Topology;
use crate::import::ErrorKind;
use crate::import::confinement::Confinement;
use crate::import::fault::{At, Result, quoted, refuse};
use crate::import::files::{self, Contents, Located};
use crate::import::fingerprint::FilePrint;

/// The bytes behind a document's geometry.
pub struct Buffers {
    container: Container,
    /// By buffer index.
    homes: BTreeMap<usize, Home>,
    /// Each file once, however many buffers name it.
    files: Vec<Contents>,
    /// Each relative path once, with the number of its file.
    names: BTreeMap<PathBuf, usize>,
}

/// Where a buffer's bytes are.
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
    first_buffer: usize,
    is_second_choice: bool,
}

impl Buffers {
    /// Reads the buffers of the scene at `path`.
    pub fn read(
        container: Container,
        document: &Document,
        hierarchy: &Hierarchy,
        path: &Path,
        confinement: &Confinement,
    ) -> Result<Buffers> {
        let mut wanted = Vec::new();
        let (mut file_numbers, mut names) = (HashMap::new(), BTreeMap::new());
        let mut locate = |index: usize, buffer: &Buffer| match buffer.uri.as_deref() {
            None | Some("") if index == 0 && container.binary().is_some() => Ok(Home::BinaryChunk),
            None | Some("") => refuse!(Invalid, "the buffer is missing: it has no URI, and is no GLB chunk"),
            Some(uri) if !matches!(DataUrl::process(uri), Err(DataUrlError::NotADataUrl)) => {
                Ok(Home::DataUri)
            }
            Some(uri) => {
                let Located { name, real_path, is_second_choice } =
                    files::locate(uri, &path.with_file_name(""))?;
                let number = *file_numbers.entry(real_path.clone()).or_insert_with(|| {
                    wanted.push(Wanted { real_path, length: 0, first_buffer: index, is_second_choice });
                    wanted.len() - 1
                });
                names.insert(name.components().filter(|part| *part != Component::CurDir).collect(), number);
                wanted[number].length = wanted[number].length.max(buffer.byte_length.0);
                wanted[number].is_second_choice |= is_second_choice;
                Ok(Home::File(number))
            }
        };
        let mut homes = BTreeMap::new();
        for index in geometry_buffers(document, hierarchy) {
            homes.insert(index, locate(index, &document.buffers[index]).at(place(document, index))?);
        }
        let real_paths = Vec::from_iter(wanted.iter().map(|file| file.real_path.as_path()));
        for file in &wanted {
            confinement.admit(&file.real_path, &real_paths).at(place(document, file.first_buffer))?;
        }
        let read = |file: &Wanted| read_file(file).at(place(document, file.first_buffer));
        Ok(Buffers { container, homes, names, files: wanted.iter().map(read).collect::<Result<_>>()? })
    }

    /// How much was read from disk.
    pub fn input_bytes(&self) -> usize {
        self.container.len() + self.files.iter().map(|file| file.bytes.len()).sum::<usize>()
    }

    /// The buffers' files, by their paths from the scene's folder.
    pub fn names(&self) -> impl Iterator<Item = &PathBuf> {
        self.names.keys()
    }

    /// Hashes the bytes that are used of each file. `stamp` is the glTF file's, which comes first.
    pub fn prints(&self, stamp: Option<Key>) -> Vec<FilePrint> {
        let hash = |pieces: &[&[u8]]| {
            pieces.iter().fold(Key::builder("raykiln file"), |key, it| key.input(it)).finish()
        };
        let print =
            |name, hash, stamp: Option<Key>| FilePrint { name, hash, stamp: stamp.map(|it| it.to_string()) };

        let is_binary_used = self.homes.values().any(|home| matches!(home, Home::BinaryChunk));
        let binary = self.container.binary().filter(|_| is_binary_used).unwrap_or_default();
        let own = print(None, hash(&[self.container.json_bytes(), binary]), stamp);
        let hashes: Vec<Key> = self.files.iter().map(|file| hash(&[&file.bytes])).collect();
        let others = self.names.iter().map(|(name, &number)| {
            print(Some(name.to_string_lossy().into_owned()), hashes[number], self.files[number].stamp)
        });
        [own].into_iter().chain(others).collect()
    }

    /// Every buffer's bytes, at its declared length. One that holds no geometry is empty.
    pub fn contents(&self, document: &Document) -> Result<Vec<Cow<'_, [u8]>>> {
        let content = |index: usize| {
            let Some(home) = self.homes.get(&index) else { return Ok(Cow::default()) };
            let buffer = &document.buffers[index];
            let bytes = match home {
                Home::BinaryChunk => Ok(self.container.binary().unwrap_or_default().into()),
                Home::DataUri => decode_data_uri(buffer.uri.as_deref().unwrap_or_default()).map(Cow::from),
                Home::File(number) => Ok(Cow::from(&self.files[*number].bytes)),
            };
            bytes.and_then(|bytes| cut(bytes, buffer.byte_length.0)).at(place(document, index))
        };
        (0..document.buffers.len()).map(content).collect()
    }
}

fn place(document: &Document, index: usize) -> String {
    match &document.buffers[index].uri {
        Some(uri) if !uri.starts_with("data:") => format!("buffers[{index}] ({})", quoted(uri)),
        _ => format!("buffers[{index}]"),
    }
}

fn read_file(file: &Wanted) -> Result<Contents> {
    let contents = files::read(&file.real_path, file.length as u64)?;
    if is_lfs_pointer(&contents.bytes) {
        refuse!(NotGltf, "{LFS_POINTER}");
    }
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

/// Leaves out buffers of images, animations, shading attributes, uncompressed fallbacks and whatever is not
/// placed. A reference that leads nowhere is left for the decoder, which knows the place to name.
fn geometry_buffers(document: &Document, hierarchy: &Hierarchy) -> BTreeSet<usize> {
    let visible =
        hierarchy.visits.iter().filter(|visit| visit.visible).map(|visit| &document.nodes[visit.node]);
    let placing = visible.filter(|node| node.mesh.is_some());
    let meshes: HashSet<Whole> = placing.clone().filter_map(|node| node.mesh).collect();
    let meshes = meshes.into_iter().filter_map(|mesh| document.meshes.get(mesh));

    let mut accessors: Vec<Whole> = Vec::new();
    let mut views = Vec::new();
    for primitive in meshes.flat_map(|mesh| mesh.primitives.iter()) {
        if Topology::of(primitive).is_none() {
            continue;
        }
        let draco = primitive.draco();
        match draco {
            Some(draco) => views.push(draco.buffer_view),
            None => accessors.extend(primitive.indices),
        }
        let is_plain = |semantic| draco.is_none_or(|draco| draco.attributes.get(semantic).is_none());
        let plain = primitive.attributes.iter().filter(|(semantic, _)| is_plain(semantic));
        accessors.extend(plain.map(|(_, accessor)| accessor));
        accessors.extend(primitive.targets.iter().filter_map(|target| target.position));
    }
    accessors
        .extend(placing.clone().filter_map(|node| document.skins.get(node.skin?)?.inverse_bind_matrices));
    accessors.extend(placing.filter_map(|node| node.instancing()).flat_map(|all| all.values()));

    for accessor in accessors.iter().filter_map(|&index| document.accessors.get(index)) {
        views.extend(accessor.buffer_view);
        views.extend(accessor.sparse.iter().flat_map(|it| [it.indices.buffer_view, it.values.buffer_view]));
    }
    views
        .iter()
        .filter_map(|&index| document.buffer_views.get(index))
        .map(|view| view.meshopt().map_or(view.buffer, |meshopt| meshopt.buffer))
        .filter_map(|index| document.buffers.get(index).map(|_| index.0))
        .collect()
}
