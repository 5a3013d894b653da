//! How long OptiX takes to reach its first hit from a glTF file and from a bundle, phase by phase.

mod from_gltf;
mod structures;

use raykiln_loader::Backend;

pub use from_gltf::first_hit;

use crate::child::{Start, Task, spread, whole};
use crate::settings::Settings;
use crate::table::{Cell, Table};

const PHASES: [&str; 8] = [
    "import",
    "context",
    "optix context",
    "optix pipeline",
    "optix upload",
    "optix build",
    "optix relocate",
    "first ray",
];

pub fn measure(settings: &Settings) -> anyhow::Result<Vec<Table>> {
    Ok(vec![processes(settings)?, structures::many_small(settings)?, structures::one_large(settings)?])
}

fn processes(settings: &Settings) -> anyhow::Result<Table> {
    let columns = ["scene", "from"].into_iter().chain(PHASES).chain(["whole"]);
    let mut table = Table::new("OptiX's start, ms", columns.map(|name| name.replace("optix", "OptiX")));
    for case in settings.scenes.given.iter().chain([&settings.scenes.small_meshes]) {
        let (folder, baked) = (tempfile::tempdir()?, case.bake(Backend::Optix)?);
        let start = Start::new(case.file()?, folder.path(), &baked.bundle)?;
        let mut runs = [const { Vec::new() }; 3];
        for run in 0..settings.runs.max(1) {
            // The cold start leaves the compile cache warm.
            let mut start = start.clone();
            start.cache.push(run.to_string());
            let from_gltf = Task::OptixFromGltf(start.clone());
            start.file.clone_from(&baked.path);
            for (task, figures) in
                [&from_gltf, &from_gltf, &Task::FromBundle(start, "optix".into())].iter().zip(&mut runs)
            {
                figures.push(task.run()?);
            }
        }
        for (way, runs) in ["glTF, cold", "glTF, warm", "bundle"].into_iter().zip(runs) {
            let phases =
                PHASES.map(|phase| spread(&runs, phase).map_or(Cell::Empty, |ms| Cell::Number(ms.median)));
            table.row(&case.name, [Cell::text(way)].into_iter().chain(phases).chain([whole(&runs).into()]));
        }
    }
    Ok(table)
}
