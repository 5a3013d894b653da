//! Follows accessors to views and views to buffers, checking each step.

use std::borrow::Cow;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use gltf::json::accessor::Type;
use gltf::json::mesh::Semantic;
use gltf::json::validation::Checked;
use raykiln_cache_format::Key;

use super::accessor::{Elements, Format};
use super::blob::Blob;
use super::buffers::Buffers;
use super::document::{Accessor, Document, Sparse};
use super::json::Whole;
use super::looks::Looks;
use super::meshopt;
use crate::import::ErrorKind;
use crate::import::fault::{At, Result, refuse};
use crate::import::limits::{self, Budget, MAX_ELEMENTS};
use crate::scene::Header;

/// Accessors may overlap without end, so no more than this many times the input is hashed.
const HASHED_PER_INPUT_BYTE: usize = 32;

/// A document with its data. What has to be expanded is expanded once, by the first thread to need it.
pub struct Reader<'a> {
    pub document: &'a Document,
    pub looks: &'a Looks,
    pub budget: Budget,
    files: &'a Buffers,
    buffers: Vec<Cow<'a, [u8]>>,
    decompressed_views: Vec<OnceLock<Result<Vec<u32>>>>,
    expanded_accessors: Vec<OnceLock<Result<Vec<u8>>>>,
    accessor_keys: Vec<OnceLock<Key>>,
    bytes_left_to_hash: AtomicUsize,
}

impl<'a> Reader<'a> {
    pub fn new(document: &'a Document, looks: &'a Looks, files: &'a Buffers) -> Result<Self> {
        let (buffers, input_bytes) = (files.contents(document)?, files.input_bytes());
        Ok(Reader {
            document,
            looks,
            files,
            budget: Budget::for_input(input_bytes),
            accessor_keys: vec![OnceLock::new(); document.accessors.len()],
            bytes_left_to_hash: input_bytes.saturating_mul(HASHED_PER_INPUT_BYTE).into(),
            buffers,
            decompressed_views: vec![OnceLock::new(); document.buffer_views.len()],
            expanded_accessors: vec![OnceLock::new(); document.accessors.len()],
        })
    }

    /// One of the images that the looks need. It pays for what it declares.
    pub fn image(&self, index: usize) -> Result<(Header, Vec<u8>)> {
        let bytes = self.image_bytes(index)?;
        let header = Header::of(&bytes).map_err(|cause| ErrorKind::Invalid.because(cause))?;
        self.budget.spend_on_image(header.decoded_bytes.saturating_add(bytes.len() as u64))?;
        Ok((header, bytes.into_owned()))
    }

    fn image_bytes(&self, index: usize) -> Result<Cow<'_, [u8]>> {
        match (self.document.images.0[index].buffer_view, self.files.bytes(self.document, Blob::Image(index)))
        {
            (Some(view), _) => self.view(view).map(Cow::from),
            (None, Some(bytes)) => bytes,
            (None, None) => refuse!(Invalid, "the image is missing: it has no URI and no bufferView"),
        }
    }

    /// What the elements of an attribute must be. A colour may lack its alpha.
    pub fn shape_of(&self, semantic: &Semantic, accessor: Whole) -> Type {
        let declared = self.document.accessors.get(accessor).map(|accessor| accessor.shape);
        match semantic {
            Semantic::Positions | Semantic::Normals => Type::Vec3,
            Semantic::TexCoords(_) => Type::Vec2,
            Semantic::Colors(_) if declared == Some(Checked::Valid(Type::Vec3)) => Type::Vec3,
            _ => Type::Vec4,
        }
    }

    /// How many elements an accessor declares.
    pub fn count(&self, index: Whole) -> Result<usize> {
        let Whole(count) = self.document.accessors.item("accessors", index)?.count;
        limits::check(count, MAX_ELEMENTS, "elements").at(format_args!("accessors[{index}]"))?;
        Ok(count)
    }

    /// How an accessor's elements are stored. They must be of `shape`.
    pub fn format(&self, index: Whole, shape: Type) -> Result<Format> {
        let accessor = self.document.accessors.item("accessors", index)?;
        if accessor.shape != Checked::Valid(shape) {
            refuse!(Invalid, "accessors[{index}]: the type must be {}", format!("{shape:?}").to_uppercase());
        }
        Format::new(accessor.component_type, shape.multiplicity(), accessor.normalized == Some(true))
            .at(format_args!("accessors[{index}]"))
    }

    /// An accessor's elements, which must be of `shape`.
    pub fn accessor(&self, index: Whole, shape: Type) -> Result<Elements<'_>> {
        self.count(index)?;
        let format = self.format(index, shape)?;
        let accessor = &self.document.accessors[index.0];
        match (accessor.buffer_view, &accessor.sparse) {
            (Some(view), None) => self.stored(accessor, view, format),
            _ => {
                let expanded = self.expanded_accessors[index.0].get_or_init(|| self.expand(accessor, format));
                expanded.as_deref().map(|bytes| Elements::packed(bytes, format)).map_err(Clone::clone)
            }
        }
        .at(format_args!("accessors[{index}]"))
    }

    /// `None` once too much has been hashed.
    pub fn hash(&self, bytes: &[u8]) -> Option<Key> {
        self.bytes_left_to_hash.try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes.len())).ok()?;
        Some(Key::builder("raykiln stored bytes").input(bytes).finish())
    }

    /// A hash of an accessor's elements, wherever in the file they lie. `None` too where they are faulty.
    pub fn accessor_key(&self, index: Whole, shape: Type) -> Option<Key> {
        let (elements, known) = (self.accessor(index, shape).ok()?, &self.accessor_keys[index.0]);
        // Hashing inside `get_or_init` could deadlock: a waiting rayon thread may take on another mesh.
        known.get().copied().or_else(|| {
            let (bytes, layout) = elements.stored();
            let key = Key::builder("raykiln stored accessor").input(bytemuck::bytes_of(&layout));
            let key = key.input(self.hash(bytes)?.as_bytes()).finish();
            Some(*known.get_or_init(|| key))
        })
    }

    /// A buffer view's bytes, decompressed.
    pub fn view(&self, index: Whole) -> Result<&[u8]> {
        let view = self.document.buffer_views.item("bufferViews", index)?;
        match view.meshopt() {
            None => self.slice(view.buffer, view.byte_offset, view.byte_length),
            Some(layout) => {
                let words = self.decompressed_views[index.0].get_or_init(|| {
                    let stream = self.slice(layout.buffer, layout.byte_offset, layout.byte_length)?;
                    meshopt::decode(stream, layout, &self.budget)
                });
                let bytes = words.as_deref().map(bytemuck::cast_slice).map_err(Clone::clone);
                bytes.map(|bytes| &bytes[..layout.count.0 * layout.byte_stride.0])
            }
        }
        .at(format_args!("bufferViews[{index}]"))
    }

    fn slice(&self, buffer: Whole, offset: Option<Whole>, Whole(length): Whole) -> Result<&[u8]> {
        self.document.buffers.item("buffers", buffer)?;
        let (bytes, Whole(offset)) = (&self.buffers[buffer.0], offset.unwrap_or_default());
        match bytes.get(offset..offset.saturating_add(length)) {
            Some(slice) => Ok(slice),
            None => refuse!(
                Invalid,
                "{length} bytes from offset {offset} run past the end of buffers[{buffer}], which has {}",
                bytes.len()
            ),
        }
    }

    fn stored(&self, accessor: &Accessor, view: Whole, format: Format) -> Result<Elements<'_>> {
        let bytes = self.view(view)?;
        let stride = match self.document.buffer_views[view.0].byte_stride {
            // Zero meant "packed" in glTF 1, and converters still write it.
            None | Some(Whole(0)) => format.size(),
            Some(Whole(stride)) => stride,
        };
        Elements::in_view(bytes, accessor.byte_offset.unwrap_or_default().0, stride, accessor.count.0, format)
    }

    /// Packs an accessor that is sparse, or that has no view and so starts as zeros.
    fn expand(&self, accessor: &Accessor, format: Format) -> Result<Vec<u8>> {
        let base = accessor.buffer_view.map(|view| self.stored(accessor, view, format)).transpose()?;
        self.budget.spend(accessor.count.0, format.size())?;
        let mut bytes = vec![0; accessor.count.0 * format.size()];
        if let Some(base) = base {
            for (index, element) in bytes.chunks_exact_mut(format.size()).enumerate() {
                element.copy_from_slice(base.raw(index));
            }
        }
        if let Some(sparse) = &accessor.sparse {
            self.substitute(sparse, format, &mut bytes).at("sparse")?;
        }
        Ok(bytes)
    }

    fn substitute(&self, sparse: &Sparse, format: Format, bytes: &mut [u8]) -> Result<()> {
        let Sparse { count: Whole(count), indices, values } = sparse;
        let packed = |view, offset: Option<Whole>, format: Format| {
            Elements::in_view(self.view(view)?, offset.unwrap_or_default().0, format.size(), *count, format)
        };
        let index_format = Format::new(indices.component_type, 1, false).at("indices")?;
        let indices = packed(indices.buffer_view, indices.byte_offset, index_format).at("indices")?;
        let values = packed(values.buffer_view, values.byte_offset, format).at("values")?;
        self.budget.spend(*count, size_of::<u32>())?;

        let length = bytes.len() / format.size();
        for (number, index) in indices.to_indices()?.into_iter().enumerate() {
            let Some(element) = bytes.chunks_exact_mut(format.size()).nth(index as usize) else {
                refuse!(Invalid, "index {index} is out of range: the accessor has {length} elements");
            };
            element.copy_from_slice(values.raw(number));
        }
        Ok(())
    }
}
