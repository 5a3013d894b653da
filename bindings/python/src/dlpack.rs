//! Arrays on a GPU, through DLPack.
//!
//! Work is queued on the stream that is current in the array's own library, whose allocator so looks after the memory
//! as it does for its own kernels.

use std::ffi::c_void;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

const CUDA: i32 = 2;
const CUDA_MANAGED: i32 = 13;

/// `DLTensor`, which is the first member of what an unversioned capsule points at.
#[repr(C)]
struct Tensor {
    data: *mut c_void,
    device_type: i32,
    device: i32,
    rank: i32,
    number: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements. Null means contiguous.
    strides: *const i64,
    byte_offset: u64,
}

impl Tensor {
    /// Each axis's length, and its stride in bytes.
    fn axes(&self) -> Vec<(usize, isize)> {
        let (mut axes, mut packed) = (vec![(0, 0); self.rank as usize], 1);
        for (index, axis) in axes.iter_mut().enumerate().rev() {
            // SAFETY: DLPack gives one value for each axis.
            let (length, stride) = unsafe {
                (
                    *self.shape.add(index),
                    if self.strides.is_null() { packed } else { *self.strides.add(index) },
                )
            };
            *axis = (length as usize, stride as isize * isize::from(self.bits / 8));
            packed *= length;
        }
        axes
    }
}

/// An array on a GPU.
pub struct DeviceArray {
    address: u64,
    /// Each axis's length, and its stride in bytes.
    pub axes: Vec<(usize, isize)>,
    /// Whether its numbers have 64 bits.
    pub is_wide: bool,
    device: i32,
    /// Never renamed as used, so it calls the producer's deleter when it is dropped.
    _capsule: Py<PyCapsule>,
}

impl FromPyObject<'_, '_> for DeviceArray {
    type Error = PyErr;

    fn extract(capsule: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let capsule = capsule.to_owned().cast_into::<PyCapsule>()?;
        // SAFETY: a capsule of this name points at a tensor, for as long as it lives.
        let tensor = unsafe { capsule.pointer_checked(Some(c"dltensor"))?.cast::<Tensor>().as_ref() };
        if ![CUDA, CUDA_MANAGED].contains(&tensor.device_type) {
            return Err(PyValueError::new_err("an array is not on a GPU"));
        }
        let (address, is_wide) = (tensor.data as u64 + tensor.byte_offset, tensor.bits == 64);
        let (axes, device) = (tensor.axes(), tensor.device);
        Ok(DeviceArray { address, axes, is_wide, device, _capsule: capsule.unbind() })
    }
}

impl DeviceArray {
    pub fn address_on(&self, device: u32) -> PyResult<u64> {
        if self.device as u32 != device {
            let message = format!("an array is on GPU {}, and the tracer on GPU {device}", self.device);
            return Err(PyValueError::new_err(message));
        }
        Ok(self.address)
    }
}
