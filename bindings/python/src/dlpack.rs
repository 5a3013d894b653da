//! Arrays on a GPU, through DLPack.
//!
//! Work is queued on the stream that is current in the array's own library, whose allocator so looks after the memory
//! as it does for its own kernels.

use std::ffi::c_void;
use std::slice;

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
    /// `None` unless it is contiguous.
    fn bytes(&self) -> Option<usize> {
        let axes = |values: *const i64| match self.rank {
            // SAFETY: DLPack gives one value for each axis.
            1.. if !values.is_null() => unsafe { slice::from_raw_parts(values, self.rank as usize) },
            _ => &[],
        };
        let (shape, strides) = (axes(self.shape), axes(self.strides));
        let count: i64 = shape.iter().product();
        let follows = |step, (&length, &stride)| (length == 1 || stride == step).then_some(step * length);
        let is_contiguous = count == 0 || shape.iter().zip(strides).rev().try_fold(1, follows).is_some();
        is_contiguous.then(|| count as usize * usize::from(self.bits) * usize::from(self.lanes) / 8)
    }
}

/// A contiguous array on a GPU.
pub struct DeviceArray {
    address: u64,
    pub bytes: usize,
    /// Of an array of floats.
    pub is_f64: bool,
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
        let Some(bytes) = tensor.bytes().filter(|_| [CUDA, CUDA_MANAGED].contains(&tensor.device_type))
        else {
            return Err(PyValueError::new_err("an array is not contiguous, or not on a GPU"));
        };
        let (address, is_f64) = (tensor.data as u64 + tensor.byte_offset, tensor.bits == 64);
        Ok(DeviceArray { address, bytes, is_f64, device: tensor.device, _capsule: capsule.unbind() })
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
