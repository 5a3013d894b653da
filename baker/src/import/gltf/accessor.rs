//! Typed elements in strided bytes: the one place where glTF's numbers are decoded.

use std::borrow::Cow;

use glam::{DVec2, DVec3, DVec4};
use gltf::json::accessor::{ComponentType, GenericComponentType};
use gltf::json::validation::Checked;

use crate::import::fault::{Result, refuse};

/// How one element is stored.
#[derive(Clone, Copy)]
pub struct Format {
    pub component: ComponentType,
    pub width: usize,
    /// The stored value that stands for 1, where the accessor is normalised.
    pub one: Option<f64>,
}

impl Format {
    pub fn new(component: Checked<GenericComponentType>, width: usize, normalized: bool) -> Result<Format> {
        let Checked::Valid(GenericComponentType(component)) = component else {
            refuse!(Invalid, "the componentType is not one that glTF 2.0 defines");
        };
        let one = match component {
            ComponentType::I8 => Some(i8::MAX.into()),
            ComponentType::U8 => Some(u8::MAX.into()),
            ComponentType::I16 => Some(i16::MAX.into()),
            ComponentType::U16 => Some(u16::MAX.into()),
            ComponentType::U32 => Some(u32::MAX.into()),
            ComponentType::F32 => None,
        };
        Ok(Format { component, width, one: one.filter(|_| normalized) })
    }

    /// It and one more number, for a key.
    pub fn words(&self, more: usize) -> [u64; 4] {
        [self.component.as_gl_enum().into(), self.width as u64, self.one.is_some().into(), more as u64]
    }

    pub fn size(&self) -> usize {
        self.component.size() * self.width
    }
}

/// An array whose every element is known to lie within its bytes. It need not be aligned.
pub struct Elements<'a> {
    bytes: Cow<'a, [u8]>,
    format: Format,
    stride: usize,
    count: usize,
}

impl<'a> Elements<'a> {
    /// `count` elements, from `offset` in a buffer view.
    pub fn in_view(
        view: &'a [u8],
        offset: usize,
        stride: usize,
        count: usize,
        format: Format,
    ) -> Result<Self> {
        let size = format.size();
        if stride < size {
            refuse!(Invalid, "elements of {size} bytes overlap at a byteStride of {stride}");
        }
        let length = count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(size));
        let Some(bytes) = view.get(offset..offset.saturating_add(length)) else {
            refuse!(
                Invalid,
                "{count} elements need {length} bytes from offset {offset}, and the buffer view has only {}",
                view.len()
            );
        };
        Ok(Elements { bytes: bytes.into(), format, stride, count })
    }

    /// As many elements as `bytes` holds, with no gaps.
    pub fn packed(bytes: impl Into<Cow<'a, [u8]>>, format: Format) -> Self {
        let bytes = bytes.into();
        Elements { count: bytes.len() / format.size(), stride: format.size(), bytes, format }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Their bytes, with whatever lies between them, and how to read those.
    pub fn stored(&self) -> (&[u8], [u64; 4]) {
        (&self.bytes, self.format.words(self.stride))
    }

    pub fn raw(&self, index: usize) -> &[u8] {
        &self.bytes[index * self.stride..][..self.format.size()]
    }

    /// Element `index`, of `N` components.
    #[inline]
    pub fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let bytes = &self.bytes[index * self.stride..];
        let stored = match self.format.component {
            ComponentType::I8 => widen(bytes, i8::from_le_bytes),
            ComponentType::U8 => widen(bytes, u8::from_le_bytes),
            ComponentType::I16 => widen(bytes, i16::from_le_bytes),
            ComponentType::U16 => widen(bytes, u16::from_le_bytes),
            ComponentType::U32 => widen(bytes, u32::from_le_bytes),
            ComponentType::F32 => widen(bytes, f32::from_le_bytes),
        };
        // Signed types have one value below -1, which also stands for -1.
        self.format.one.map_or(stored, |one| stored.map(|value| (value / one).max(-1.0)))
    }

    /// Element `index`, of two to four components. Where it has no fourth, that is `last`.
    #[inline]
    pub fn padded(&self, index: usize, last: f64) -> DVec4 {
        match self.format.width {
            2 => DVec2::from(self.get(index)).extend(0.0).extend(last),
            3 => DVec3::from(self.get(index)).extend(last),
            _ => self.get(index).into(),
        }
    }

    /// All the elements, which must be unsigned integers.
    pub fn to_indices(&self) -> Result<Vec<u32>> {
        Ok(match self.format.component {
            ComponentType::U8 => self.scalars(u8::from_le_bytes),
            ComponentType::U16 => self.scalars(u16::from_le_bytes),
            ComponentType::U32 => self.scalars(u32::from_le_bytes),
            other => refuse!(Invalid, "indices must be unsigned integers, and these are {other:?}"),
        })
    }

    fn scalars<const SIZE: usize, T: Into<u32>>(&self, decode: impl Fn([u8; SIZE]) -> T) -> Vec<u32> {
        if self.stride == SIZE {
            // The usual case, in a form that vectorises.
            return self.bytes.as_chunks().0.iter().map(|&bytes| decode(bytes).into()).collect();
        }
        (0..self.count).map(|index| decode(self.raw(index).as_chunks().0[0]).into()).collect()
    }
}

#[inline]
fn widen<const N: usize, const SIZE: usize, T: Into<f64>>(
    bytes: &[u8],
    decode: impl Fn([u8; SIZE]) -> T,
) -> [f64; N] {
    let components = &bytes.as_chunks().0[..N];
    std::array::from_fn(|index| decode(components[index]).into())
}
