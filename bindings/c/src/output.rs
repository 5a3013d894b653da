//! The arrays that fields go to.

use std::ffi::{c_char, c_void};

use raykiln_loader::{Field, Kind, field_named};

use crate::arguments::{array_mut, check, text};
use crate::status::Failure;

/// One field of a query, and where it goes. The struct never grows.
#[repr(C)]
pub struct RaykilnOutput {
    /// Its name, such as `"t"`, `"material"` or `"position"`. The manual lists them, with their types.
    pub field: *const c_char,
    /// Packed elements: one for each ray, or as the query's `room` says.
    pub array: *mut c_void,
    /// The size of one, which is checked: `3 * sizeof(float)` for a normal.
    pub element_size: usize,
}

/// A field, with its array in host or GPU memory.
#[derive(Clone, Copy)]
pub struct Column {
    pub field: Field,
    pub array: *mut c_void,
}

impl RaykilnOutput {
    /// `taken` has the fields of the earlier outputs, and gets this one.
    ///
    /// # Safety
    /// Its name must be as the header describes it.
    pub unsafe fn column(&self, kind: Kind, is_f64: bool, taken: &mut Vec<Field>) -> Result<Column, Failure> {
        // SAFETY: as the caller promised.
        let field = field_named(unsafe { text(self.field, "an output's field") }?, kind, is_f64)?;
        let (name, bytes, numbers) = (field.name(), field.bytes(), field.columns().len());
        if self.element_size != bytes {
            let (each, given) = (bytes / numbers, self.element_size);
            return Err(Failure::argument(format!(
                "with these rays an element of {name} takes {bytes} bytes ({numbers} x {each}), and element_size is {given}"
            )));
        }
        if taken.contains(&field) {
            return Err(Failure::argument(format!("the field {name} has two outputs")));
        }
        taken.push(field);
        Ok(Column { field, array: self.array })
    }
}

impl Column {
    /// Fails unless its array could have this many elements, and gives their size.
    pub fn check(&self, elements: usize) -> Result<usize, Failure> {
        let name = self.field.name();
        match self.field.columns()[0].1.bytes() {
            _ if elements == 0 => Ok(()),
            8 => check(self.array.cast::<u64>(), name),
            4 => check(self.array.cast::<u32>(), name),
            _ => check(self.array.cast::<u8>(), name),
        }?;
        let bytes = elements.checked_mul(self.field.bytes());
        bytes.ok_or_else(|| Failure::argument(format!("{name} cannot have {elements} elements")))
    }

    /// # Safety
    /// Its array must be host memory with that many elements.
    pub unsafe fn on_host<'a>(&self, elements: usize) -> Result<&'a mut [u8], Failure> {
        // SAFETY: as the caller promised.
        unsafe { array_mut(self.array.cast(), self.check(elements)?, self.field.name()) }
    }
}
