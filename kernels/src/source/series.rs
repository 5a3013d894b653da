//! One of the arrays that rays are read from.

use bytemuck::{Pod, cast_slice, pod_read_unaligned};

/// Vectors, numbers or ids, which need not be packed, and are broadcast over a query's rays.
///
/// Ray `i` takes element `(i / repeat) % count`. `Memory` is `&[u8]` on the host, and an address on a GPU.
#[derive(Clone, Copy, Debug)]
pub struct Series<Memory> {
    pub(super) memory: Memory,
    pub(super) is_wide: bool,
    pub(super) count: usize,
    pub(super) stride: usize,
    pub(super) repeat: usize,
}

/// A kernel divides by no more than this.
pub(super) const MAX_DIVISOR: usize = 1 << 31;

impl<Memory> Series<Memory> {
    /// `count` elements of `f32`s, or 32-bit ids, from the start of `memory`, each `stride` bytes after the one before.
    pub fn new(memory: Memory, count: usize, stride: usize) -> Self {
        Series { memory, is_wide: false, count, stride, repeat: 1 }
    }

    /// Says that they are of `f64`s, or for ids of `i64`s.
    #[must_use]
    pub fn in_f64(self) -> Self {
        Series { is_wide: true, ..self }
    }

    /// How many elements it has.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Gives each element to this many consecutive rays.
    #[must_use]
    pub fn repeat(self, rays: usize) -> Self {
        Series { repeat: rays, ..self }
    }

    pub(crate) fn cycle(&self) -> [usize; 2] {
        [self.count, self.repeat]
    }

    pub(crate) fn number_bytes(&self) -> usize {
        if self.is_wide { 8 } else { 4 }
    }

    #[inline(always)]
    pub(super) fn element_of(&self, ray: usize) -> usize {
        let place = if self.repeat == 1 { ray } else { ray / self.repeat };
        match self.count {
            1 => 0,
            count if place < count => place,
            count => place % count,
        }
    }

    /// Why it cannot be broadcast to this many rays.
    pub(super) fn misfit(&self, rays: usize) -> Option<String> {
        let Series { count, repeat, stride, .. } = *self;
        let each = if repeat == 1 { String::new() } else { format!(" for {repeat} rays each,") };
        match count.checked_mul(repeat) {
            Some(cycle) if rays.is_multiple_of(cycle) => {
                let is_large = (count > 1 && repeat > MAX_DIVISOR) || (cycle < rays && count > MAX_DIVISOR);
                (is_large || stride > u32::MAX as usize).then(|| "repeat or step by more than 2^31".into())
            }
            _ => Some(format!("are {count},{each} which does not fit {rays} rays")),
        }
    }
}

impl Series<u64> {
    /// Why a kernel could not read it.
    pub(crate) fn fault(&self) -> Option<&'static str> {
        let is_aligned = (self.memory | self.stride as u64).is_multiple_of(self.number_bytes() as u64);
        if self.stride > u32::MAX as usize {
            return Some("step by more than 2^32");
        }
        (self.memory == 0 || !is_aligned).then_some("are null, or not aligned for their type")
    }
}

impl<'a> Series<&'a [u8]> {
    /// Why its elements of this size cannot be read.
    pub(crate) fn fault(&self, bytes: usize) -> Option<&'static str> {
        let last = self.count.checked_sub(1)?.checked_mul(self.stride);
        let last = last.and_then(|last| self.memory.get(last..)?.get(..bytes));
        last.is_none().then_some("reach past the end of their memory")
    }

    /// Fills `packed` with the elements from the one at `first` on.
    pub(super) fn gather(&self, first: usize, bytes: usize, packed: &mut [u8]) {
        if self.stride == bytes {
            return packed.copy_from_slice(self.element(first, packed.len()));
        }
        for (index, element) in (first..).zip(packed.chunks_exact_mut(bytes)) {
            element.copy_from_slice(self.element(index, bytes));
        }
    }

    /// All of its elements of this size, with no gaps.
    pub(crate) fn gathered(&self, bytes: usize) -> Vec<u8> {
        let mut packed = vec![0; self.count * bytes];
        self.gather(0, bytes, &mut packed);
        packed
    }

    /// Itself, once it has been gathered at an address.
    pub(crate) fn copied_to(&self, address: u64, bytes: usize) -> Series<u64> {
        Series {
            memory: address,
            is_wide: self.is_wide,
            count: self.count,
            stride: bytes,
            repeat: self.repeat,
        }
    }

    pub(super) fn packed<T: Pod>(elements: &'a [T]) -> Self {
        Series::new(cast_slice(elements), elements.len(), size_of::<T>())
    }

    #[inline]
    pub(super) fn element(&self, index: usize, bytes: usize) -> &'a [u8] {
        &self.memory[index * self.stride..][..bytes]
    }

    #[inline(always)]
    pub(crate) fn of_ray<const LANES: usize>(&self, ray: usize) -> [f64; LANES] {
        match self.is_wide {
            true => self.read(ray),
            false => self.read::<[f32; LANES]>(ray).map(f64::from),
        }
    }

    #[inline(always)]
    pub(super) fn rounded<const LANES: usize>(&self, ray: usize) -> [f32; LANES] {
        match self.is_wide {
            true => self.read::<[f64; LANES]>(ray).map(|number| number as f32),
            false => self.read(ray),
        }
    }

    /// Ids are signed, so that none reads as -1.
    #[inline]
    pub(crate) fn id(&self, ray: usize) -> i64 {
        if self.is_wide { self.read(ray) } else { self.read::<i32>(ray).into() }
    }

    #[inline(always)]
    fn read<T: Pod>(&self, ray: usize) -> T {
        pod_read_unaligned(self.element(self.element_of(ray), size_of::<T>()))
    }
}

macro_rules! from_slices {
    ($($element:ty: $is_wide:literal),*) => {$(
        impl<'a> From<&'a [$element]> for Series<&'a [u8]> {
            fn from(elements: &'a [$element]) -> Self {
                Series { is_wide: $is_wide, ..Series::packed(elements) }
            }
        }
    )*};
}

from_slices!([f32; 3]: false, [f64; 3]: true, f32: false, f64: true, u32: false, i64: true);
