//! A bundle's ids, alpha and attributes on a GPU.

use std::mem::offset_of;

use bytemuck::{bytes_of, cast_slice};
use raykiln_kernels::cuda::{Buffer, Stream};
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::ids::{DeviceIds, DeviceSurfaces};
use raykiln_kernels::windings::Windings;

use super::rules::UploadedWindings;
use crate::lazy::Lazy;
use crate::{Bundle, Error};

pub struct UploadedIds {
    /// Valid while this lives.
    pub on_device: DeviceIds,
    surfaces: Buffer<u8>,
    _arrays: Vec<Buffer<u8>>,
    attributes: Lazy<Vec<Buffer<u8>>>,
    are_linked: Lazy<()>,
    windings: UploadedWindings,
}

impl UploadedIds {
    /// With no attributes yet.
    pub fn new(stream: &Stream, bundle: &Bundle) -> Result<UploadedIds, Error> {
        let mut arrays = Vec::new();
        let own = DeviceSurfaces::new(bundle.ids()?, |bytes| {
            Buffer::from_slice(stream, bytes).map(|copy| arrays.push_mut(copy).address())
        })?;
        let surfaces = Buffer::from_slice(stream, bytes_of(&own))?;
        Ok(UploadedIds {
            on_device: own.ids(surfaces.address()),
            surfaces,
            _arrays: arrays,
            attributes: Lazy::default(),
            are_linked: Lazy::default(),
            windings: UploadedWindings::default(),
        })
    }

    /// Adds those of the whole scene.
    pub fn provide_windings(&self, stream: &Stream, windings: &Windings) -> Result<(), Error> {
        self.windings.provide(stream, windings, (&self.surfaces, offset_of!(DeviceSurfaces, windings)))
    }

    /// Adds the attributes, if these fields need them. No work that is under way reads what this writes.
    pub fn provide(&self, stream: &Stream, bundle: &Bundle, fields: FieldSet) -> Result<(), Error> {
        let Some(attributes) = bundle.attributes_for(fields)? else { return Ok(()) };
        let copies =
            || attributes.arrays().into_iter().map(|bytes| Buffer::from_slice(stream, bytes)).collect();
        let arrays: &Vec<_> = self.attributes.get_or_make(copies)?;
        // Threads that race may each upload, but only the arrays that are kept are ever pointed to.
        let addresses = Vec::from_iter(arrays.iter().map(Buffer::address));
        let write =
            || self.surfaces.write(stream, offset_of!(DeviceSurfaces, attributes), cast_slice(&addresses));
        Ok(self.are_linked.get_or_make(write).copied()?)
    }
}
