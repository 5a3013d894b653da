//! Host arrays of any rank and strides. PyO3's own buffers refuse those with no axis, which one ray's results are.

use std::ffi::CStr;
use std::marker::PhantomData;
use std::{ptr, slice};

use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyTuple;

use super::strides::Layout;

/// # Safety
/// The bytes must lie within one array, which is held for as long as they are used.
pub unsafe fn host_memory<'a>(address: u64, bytes: usize) -> &'a [u8] {
    if bytes == 0 {
        &[]
    } else {
        // SAFETY: as the caller promised.
        unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(address as usize), bytes) }
    }
}

/// Keeps an array's memory in place.
pub struct View<'py> {
    /// Boxed, since an exporter may point into it.
    buffer: Box<ffi::Py_buffer>,
    attached: PhantomData<Python<'py>>,
}

impl<'py> View<'py> {
    fn new(array: &Bound<'py, PyAny>, flags: i32) -> PyResult<Self> {
        let mut buffer = Box::new(ffi::Py_buffer::new());
        // SAFETY: both pointers are to live objects, and this thread is attached.
        match unsafe { ffi::PyObject_GetBuffer(array.as_ptr(), &mut *buffer, flags) } {
            0 => Ok(View { buffer, attached: PhantomData }),
            _ => Err(PyErr::fetch(array.py())),
        }
    }

    /// `None` unless it is an array of little-endian numbers, of a type that has one of these letters.
    pub fn of_numbers(array: &Bound<'py, PyAny>, letters: &[u8]) -> Option<(Self, Layout)> {
        // SAFETY: the object is live, and this thread is attached.
        let is_array = unsafe { ffi::PyObject_CheckBuffer(array.as_ptr()) } != 0;
        let view = is_array.then(|| View::new(array, ffi::PyBUF_RECORDS_RO))?.ok()?;
        let ffi::Py_buffer { buf, ndim, shape, strides, format, itemsize, .. } = *view.buffer;
        if format.is_null() || (ndim > 0 && strides.is_null()) {
            return None;
        }
        // SAFETY: a format is a C string.
        let ([letter] | [b'=' | b'<', letter]) = unsafe { CStr::from_ptr(format) }.to_bytes() else {
            return None;
        };
        let is_wide = letters.contains(letter).then_some(itemsize == 8)?;
        // SAFETY: with these flags, there is a length and a stride for each axis.
        let axis = |axis| unsafe { (*shape.add(axis) as usize, *strides.add(axis)) };
        let axes = (0..ndim as usize).map(axis).collect();
        Some((view, Layout { address: buf.expose_provenance() as u64, is_wide, axes }))
    }
}

impl Drop for View<'_> {
    fn drop(&mut self) {
        // SAFETY: the buffer was filled, and this thread is attached for as long as `'py`.
        unsafe { ffi::PyBuffer_Release(&mut *self.buffer) }
    }
}

/// A new contiguous array, which nothing else refers to yet.
pub struct Output<'py> {
    pub array: Bound<'py, PyAny>,
    view: View<'py>,
}

impl<'py> Output<'py> {
    pub fn new(shape: &[usize], dtype: &Bound<'py, PyAny>) -> PyResult<Self> {
        static EMPTY: PyOnceLock<Py<PyAny>> = PyOnceLock::new();
        let py = dtype.py();
        let array = EMPTY.import(py, "numpy", "empty")?.call1((PyTuple::new(py, shape)?, dtype))?;
        Ok(Output { view: View::new(&array, ffi::PyBUF_WRITABLE)?, array })
    }

    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: the view keeps these bytes in place, and numpy gives even an empty array an aligned address.
        unsafe { slice::from_raw_parts_mut(self.view.buffer.buf.cast(), self.view.buffer.len as usize) }
    }
}
