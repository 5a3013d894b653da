//! The package's stand-in for numpy, PyTorch or CuPy, in `raykiln/_libraries.py`.

use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

use super::strides::Layout;
use super::view::View;
use crate::dlpack::DeviceArray;

/// What keeps an array's memory in place.
#[expect(dead_code, reason = "they are only held")]
enum Hold<'py> {
    Host(View<'py>),
    Gpu(DeviceArray),
}

/// An array of floats or of signed integers, of 32 or 64 bits, in the library's memory.
pub struct Numbers<'py> {
    pub layout: Layout,
    array: Bound<'py, PyAny>,
    _hold: Hold<'py>,
}

pub struct Library<'py> {
    pub object: Bound<'py, PyAny>,
    /// The tracer's GPU, where the arrays must be on it.
    pub device: Option<u32>,
}

impl<'py> Library<'py> {
    /// `value` itself, where it can be read as it is. A copy is in `f64` or not as `is_f64` says, or else as its
    /// numbers need.
    pub fn floats(
        &self,
        name: &str,
        value: &Bound<'py, PyAny>,
        is_f64: Option<bool>,
    ) -> PyResult<Numbers<'py>> {
        if self.device.is_none()
            && let Some(floats) = on_host(value, b"fd")
        {
            return Ok(floats);
        }
        let dtype = is_f64.map(|is_f64| if is_f64 { "float64" } else { "float32" });
        self.read(self.object.call_method1(intern!(value.py(), "floats"), (name, value, dtype))?)
    }

    pub fn integers(&self, name: &str, value: &Bound<'py, PyAny>) -> PyResult<Numbers<'py>> {
        self.read(self.object.call_method1(intern!(value.py(), "integers"), (name, value))?)
    }

    /// A contiguous copy, broadcast to `shape`.
    pub fn packed(&self, numbers: &Numbers<'py>, shape: &[usize]) -> PyResult<Numbers<'py>> {
        self.read(
            self.object.call_method1("packed", (&numbers.array, PyTuple::new(self.object.py(), shape)?))?,
        )
    }

    fn read(&self, array: Bound<'py, PyAny>) -> PyResult<Numbers<'py>> {
        let Some(device) = self.device else {
            return on_host(&array, b"fdilq")
                .ok_or_else(|| PyTypeError::new_err("an array is not of numbers"));
        };
        let exported: DeviceArray =
            self.object.call_method1(intern!(array.py(), "capsule"), (&array,))?.extract()?;
        let (address, is_wide, axes) =
            (exported.address_on(device)?, exported.is_wide, exported.axes.clone());
        Ok(Numbers { layout: Layout { address, is_wide, axes }, array, _hold: Hold::Gpu(exported) })
    }
}

fn on_host<'py>(array: &Bound<'py, PyAny>, letters: &[u8]) -> Option<Numbers<'py>> {
    let (view, layout) = View::of_numbers(array, letters)?;
    Some(Numbers { layout, array: array.clone(), _hold: Hold::Host(view) })
}
