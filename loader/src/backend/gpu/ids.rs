//! A bundle's ids on a GPU.

use raykiln_cache_format::parts::scene::Primitive;
use raykiln_kernels::cuda::{Buffer, Stream};
use raykiln_kernels::ids::{DeviceIds, Ids, InstanceIds};

use crate::Error;

pub struct UploadedIds(Buffer<InstanceIds>, Buffer<Primitive>);

impl UploadedIds {
    pub fn new(stream: &Stream, ids: &Ids) -> Result<UploadedIds, Error> {
        Ok(UploadedIds(
            Buffer::from_slice(stream, &ids.instances)?,
            Buffer::from_slice(stream, &ids.primitives)?,
        ))
    }

    /// Valid while this lives.
    pub fn on_device(&self) -> DeviceIds {
        let (instances, primitives) = (self.0.address(), self.1.address());
        DeviceIds { instances, primitives, instance_count: self.0.capacity() as u32, unused: 0 }
    }
}
