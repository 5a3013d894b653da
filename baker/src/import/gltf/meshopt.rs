//! `EXT_meshopt_compression` and `KHR_meshopt_compression`.

use bytemuck::cast_slice_mut;
use meshopt::{decode_filter_color, decode_filter_exp, decode_filter_oct, decode_filter_quat, ffi};

use super::document::{Meshopt, MeshoptFilter as Filter, MeshoptMode as Mode};
use crate::import::fault::{Result, refuse};
use crate::import::limits::Budget;

/// Decompresses a buffer view. The result is in words, as the decoders and filters need aligned memory.
pub fn decode(stream: &[u8], layout: &Meshopt, budget: &Budget) -> Result<Vec<u32>> {
    let (count, stride, mode) = (layout.count.0, layout.byte_stride.0, layout.mode);
    let (allowed, decoder): (_, unsafe extern "C" fn(_, _, _, _, _) -> _) = match mode {
        Mode::Attributes => (matches!(stride, 4..=256) && stride % 4 == 0, ffi::meshopt_decodeVertexBuffer),
        Mode::Triangles => (matches!(stride, 2 | 4) && count % 3 == 0, ffi::meshopt_decodeIndexBuffer),
        Mode::Indices => (matches!(stride, 2 | 4), ffi::meshopt_decodeIndexSequence),
    };
    if !allowed {
        refuse!(
            Invalid,
            "meshopt's {mode:?} mode cannot hold {count} elements with a byteStride of {stride}"
        );
    }
    budget.spend(count, stride)?;

    let mut words = vec![0u32; (count * stride).div_ceil(size_of::<u32>())];
    // The crate's safe decoders fix the stride at compile time, and here the file gives it.
    // SAFETY: `words` is aligned and holds `count * stride` bytes; `allowed` is what each decoder asserts of
    // `count` and `stride`; and the decoders check every read against the stream's length.
    let status = unsafe { decoder(words.as_mut_ptr().cast(), count, stride, stream.as_ptr(), stream.len()) };
    if status != 0 {
        refuse!(Invalid, "broken meshopt data: it does not decode to {count} elements of {stride} bytes");
    }

    match (mode, layout.filter.unwrap_or(Filter::None), stride) {
        (_, Filter::None, _) => {}
        (Mode::Attributes, Filter::Octahedral, 4) => decode_filter_oct::<i8>(cast_slice_mut(&mut words)),
        (Mode::Attributes, Filter::Octahedral, 8) => decode_filter_oct::<i16>(cast_slice_mut(&mut words)),
        (Mode::Attributes, Filter::Quaternion, 8) => decode_filter_quat(cast_slice_mut(&mut words)),
        (Mode::Attributes, Filter::Exponential, _) => decode_filter_exp::<1>(cast_slice_mut(&mut words)),
        (Mode::Attributes, Filter::Color, 4) => decode_filter_color::<u8>(cast_slice_mut(&mut words)),
        (Mode::Attributes, Filter::Color, 8) => decode_filter_color::<u16>(cast_slice_mut(&mut words)),
        (_, filter, _) => {
            refuse!(
                Invalid,
                "meshopt's {filter:?} filter does not apply to {mode:?} with a byteStride of {stride}"
            )
        }
    }
    Ok(words)
}
