//! How many of a kernel's warps fit on a multiprocessor.

use raykiln_cache_format::parts::cuda_pipeline::Resources;

/// How many threads a block has, in the tracer's kernels and in users' programs.
pub const BLOCK_SIZE: u32 = 128;

/// The part of a multiprocessor's warps that a kernel's blocks can fill, and what limits that. `None` for an unknown GPU.
pub fn occupancy(kernel: &Resources, architecture: u32) -> Option<(f64, &'static str)> {
    // From the table of compute capabilities in the CUDA programming guide.
    let (warps, shared_kib, reserved_bytes) = match architecture {
        70 | 72 => (64, 96, 0),
        75 => (32, 64, 0),
        80 => (64, 164, 1024),
        87 => (48, 164, 1024),
        86 | 89 | 120 | 121 => (48, 100, 1024),
        90 | 100 | 103 => (64, 228, 1024),
        _ => return None,
    };
    let block_warps = BLOCK_SIZE / 32;
    let limits = [
        (warps / block_warps, "nothing"),
        ((65_536 / BLOCK_SIZE) / kernel.registers.clamp(1, 256).next_multiple_of(8), "registers"),
        (shared_kib * 1024 / kernel.shared_bytes.saturating_add(reserved_bytes).max(1), "shared memory"),
    ];
    let (blocks, limit) = limits.into_iter().min_by_key(|&(blocks, _)| blocks)?;
    Some((f64::from(blocks * block_warps) / f64::from(warps), limit))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_resource_limits_occupancy() {
        let of = |registers, shared_bytes, architecture| {
            occupancy(&Resources { registers, shared_bytes, ..Resources::default() }, architecture)
        };
        assert_eq!(of(32, 0, 90), Some((1.0, "nothing")));
        assert_eq!(of(64, 10_752, 90), Some((0.5, "registers")));
        assert_eq!(of(65, 0, 90), Some((0.4375, "registers")));
        assert_eq!(of(32, 30_000, 89), Some((0.25, "shared memory")));
        assert_eq!(of(32, 0, 999), None);
    }
}
