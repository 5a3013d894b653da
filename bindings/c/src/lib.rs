//! The loader as a C library. `tools/generate-header` writes `include/raykiln.h` from these sources.

mod arguments;
mod bundle;
mod catalog;
mod filter;
mod listings;
mod optix;
mod output;
mod pattern;
mod poses;
mod query;
mod ray;
mod sampling;
mod selector;
mod series;
mod sight;
mod spawn;
mod status;
mod trace;
mod tracer;
mod world;

/// Holds a struct of the header to the loader's struct that it is cast to.
macro_rules! assert_same_layout {
    ($ours:ty, $theirs:ty: $($field:ident),*) => {
        const _: () = {
            assert!(size_of::<$ours>() == size_of::<$theirs>());
            $(assert!(std::mem::offset_of!($ours, $field) == std::mem::offset_of!($theirs, $field));)*
        };
    };
}
use assert_same_layout;
