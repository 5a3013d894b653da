//! A bundle's ids, alpha and attributes on a GPU.

use std::mem::offset_of;

use bytemuck::bytes_of;
use raykiln_kernels::cuda::{Buffer, Stream};
use raykiln_kernels::field::FieldSet;
use raykiln_kernels::ids::{DeviceIds, DeviceSurfaces};
use raykiln_kernels::windings::Windings;

use super::annex::Annex;
use crate::{Bundle, Error};

pub struct UploadedIds {
    /// Valid while this lives.
    pub on_device: DeviceIds,
    surfaces: Buffer<u8>,
    _arrays: Vec<Buffer<u8>>,
    attributes: Annex,
    windings: Annex,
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
            attributes: Annex::default(),
            windings: Annex::default(),
        })
    }

    /// Adds those of the whole scene.
    pub fn provide_windings(&self, stream: &Stream, windings: &Windings) -> Result<(), Error> {
        self.windings.provide(
            stream,
            &[windings.bytes()],
            (&self.surfaces, offset_of!(DeviceSurfaces, windings)),
        )
    }

    /// Adds the attributes, if these fields need them.
    pub fn provide(&self, stream: &Stream, bundle: &Bundle, fields: FieldSet) -> Result<(), Error> {
        let Some(attributes) = bundle.attributes_for(fields)? else { return Ok(()) };
        self.attributes.provide(
            stream,
            &attributes.arrays(),
            (&self.surfaces, offset_of!(DeviceSurfaces, attributes)),
        )
    }
}
