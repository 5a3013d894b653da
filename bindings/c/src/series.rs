//! The arrays that rays are read from where they lie apart.

use std::ffi::c_void;

use raykiln_loader::Series;

use crate::arguments::array;
use crate::status::Failure;

/// Vectors of three numbers, single numbers, poses or ids, which need not be packed and are broadcast over a query's rays: ray `i`
/// takes element `(i / repeat) % count`. Zero is the default of each member, and the struct never grows.
#[repr(C)]
pub struct RaykilnSeries {
    /// The first element, or null where there is no such series. On a GPU its numbers must be aligned.
    pub data: *const c_void,
    /// How many elements there are. By default, as many as the rays take with none used again.
    pub count: usize,
    /// How many consecutive rays take each. By default 1.
    pub repeat: usize,
    /// The bytes from one element to the next. By default they are packed.
    pub stride: u32,
    /// 0 for `float`, and 1 for `double`. For ids, 0 for `uint32_t`, and 1 for `int64_t`.
    pub is_wide: u32,
}

/// Where a series lies: in a slice of the host's, or at an address on a GPU.
pub trait Memory: Copy {
    /// # Safety
    /// `data` must have that many bytes, for as long as the result is used.
    unsafe fn at(data: *const c_void, bytes: usize, name: &str) -> Result<Self, Failure>;
}

impl Memory for &[u8] {
    unsafe fn at(data: *const c_void, bytes: usize, name: &str) -> Result<Self, Failure> {
        // SAFETY: as the caller promised.
        unsafe { array(data.cast(), bytes, name) }
    }
}

impl Memory for u64 {
    unsafe fn at(data: *const c_void, _: usize, _: &str) -> Result<Self, Failure> {
        Ok(data as u64)
    }
}

impl RaykilnSeries {
    pub fn is_given(&self) -> bool {
        !self.data.is_null()
    }

    /// For this many rays, with `lanes` numbers to an element.
    ///
    /// # Safety
    /// It must be as the header describes it.
    pub unsafe fn read<M: Memory>(
        &self,
        rays: usize,
        lanes: usize,
        name: &str,
    ) -> Result<Series<M>, Failure> {
        let element = match self.is_wide {
            0 => lanes * size_of::<f32>(),
            1 => lanes * size_of::<f64>(),
            other => return Err(Failure::argument(format!("{name}.is_wide is {other}; set it to 0 or 1"))),
        };
        let repeat = self.repeat.max(1);
        let count = if self.count == 0 { rays.div_ceil(repeat) } else { self.count };
        let stride = if self.stride == 0 { element } else { self.stride as usize };
        let bytes =
            count.checked_sub(1).map_or(0, |last| last.saturating_mul(stride).saturating_add(element));
        // SAFETY: as the caller promised.
        let series = Series::new(unsafe { M::at(self.data, bytes, name) }?, count, stride).repeat(repeat);
        Ok(if self.is_wide == 1 { series.in_f64() } else { series })
    }
}
