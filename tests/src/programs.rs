//! The ray programs that tests and the benchmark bake. They are built in, as the GPU kit has no sources.

use raykiln_baker::{Baker, ProgramOptions};
use raykiln_loader::{Hit, Ray, Tracer};
use tempfile::NamedTempFile;

use crate::Answers;

/// `probe`, `describe` and `census`.
pub const PROBE: &str = include_str!("../programs/probe.cu");
/// `sift`, `list` and `bounce`.
pub const QUERIES: &str = include_str!("../programs/queries.cu");
/// `shade`.
pub const SHADE: &str = include_str!("../programs/shade.cu");
/// `near`.
pub const NEAR: &str = include_str!("../programs/near.cu");
/// `look`.
pub const WORLD: &str = include_str!("../programs/world.cu");
/// `wander`.
pub const WANDER: &str = include_str!("../programs/wander.cu");
/// `paths`.
pub const PATHS: &str = include_str!("../programs/paths.cu");
/// The example.
pub const PINHOLE: &str = include_str!("../../examples/pinhole.cu");
/// The example.
pub const RADAR: &str = include_str!("../../examples/radar.cu");

/// Calls `bake` with a baker that also compiles `source`, with fast math.
pub fn with_program<T>(baker: Baker, source: &str, bake: impl FnOnce(Baker) -> T) -> T {
    let file = NamedTempFile::new().unwrap();
    std::fs::write(&file, source).unwrap();
    bake(baker.program(file.path(), ProgramOptions::default()))
}

/// Asks the `probe` program.
pub fn answers_of_program(tracer: &Tracer, rays: &[Ray]) -> Answers {
    let (mut hits, mut normals, mut occluded) =
        (vec![Hit::MISS; rays.len()], vec![[0.0; 3]; rays.len()], vec![0u8; rays.len()]);
    let launch = tracer.launch("probe", &[rays.len() as u64]).unwrap().input("rays", rays).count_rays();
    let outcome = launch
        .output("hits", &mut hits)
        .output("normals", &mut normals)
        .output("occluded", &mut occluded)
        .run()
        .unwrap();
    // Each ray is traced twice.
    assert_eq!(outcome.rays, Some(2 * rays.len() as u64));
    Answers {
        hits,
        normals,
        occluded: occluded.iter().map(|&flag| flag == 1).collect(),
        invalid_rays: outcome.invalid_rays / 2,
    }
}
