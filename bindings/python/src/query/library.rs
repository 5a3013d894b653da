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

/// An array of `f32` or `f64`, in the library's memory.
pub struct Floats<'py> {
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
    ) -> PyResult<Floats<'py>> {
        if self.device.is_none()
            && let Some(floats) = on_host(value)
        {
            return Ok(floats);
        }
        let dtype = is_f64.map(|is_f64| if is_f64 { "float64" } else { "float32" });
        self.read(self.object.call_method1(intern!(value.py(), "floats"), (name, value, dtype))?)
    }

    /// A contiguous copy, broadcast to `shape`.
    pub fn packed(&self, floats: &Floats<'py>, shape: &[usize]) -> PyResult<Floats<'py>> {
        self.read(
            self.object.call_method1("packed", (&floats.array, PyTuple::new(self.object.py(), shape)?))?,
        )
    }

    fn read(&self, array: Bound<'py, PyAny>) -> PyResult<Floats<'py>> {
        let Some(device) = self.device else {
            return on_host(&array).ok_or_else(|| PyTypeError::new_err("an array is not of floats"));
        };
        let exported: DeviceArray =
            self.object.call_method1(intern!(array.py(), "capsule"), (&array,))?.extract()?;
        let (address, is_f64, axes) = (exported.address_on(device)?, exported.is_f64, exported.axes.clone());
        Ok(Floats { layout: Layout { address, is_f64, axes }, array, _hold: Hold::Gpu(exported) })
    }
}

fn on_host<'py>(array: &Bound<'py, PyAny>) -> Option<Floats<'py>> {
    let (view, layout) = View::of_floats(array)?;
    Some(Floats { layout, array: array.clone(), _hold: Hold::Host(view) })
}
