//! raykiln beside its peers, OptiX and Embree. `docs/performance.md` has the method and the figures.

mod agreement;
mod any_hit;
mod cache;
mod child;
mod cliffs;
mod cpu;
mod cpu_worlds;
mod cutouts;
mod draco;
mod edits;
mod embree;
mod gpu_build;
mod gpu_rays;
mod gpu_start;
mod optix_start;
mod programs;
mod queries;
mod scaling;
mod scenes;
mod serve;
mod settings;
mod table;
mod transfer;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};
use raykiln_kernels::cuda::{Context, Device};
use raykiln_kernels::optix::Machine;
use serde_json::{Value, json};

use crate::scenes::Scenes;
use crate::settings::Settings;
use crate::table::Table;

/// Measures raykiln beside OptiX and Embree.
#[derive(Parser)]
struct Args {
    /// glTF files. Means are over these, and not over the generated scenes
    scenes: Vec<PathBuf>,
    /// What to measure [default: everything]
    #[arg(long, value_enum, value_delimiter = ',')]
    only: Vec<Part>,
    /// Leave out the generated scenes, where a part can do without them
    #[arg(long)]
    no_generated: bool,
    /// How often each figure is measured
    #[arg(long, default_value_t = 5)]
    runs: usize,
    /// Also write the figures as JSON
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    /// Rays a second and sizes, beside OptiX
    GpuRays,
    /// Filters, and all hits beside OptiX
    GpuQueries,
    /// Scenes with holes, beside an any-hit program
    GpuCutouts,
    /// Process start to the first hit, beside a bare context
    GpuStart,
    /// Triangles built a second on the GPU
    GpuBuild,
    /// Uploading a large bundle, and rays from and to host memory
    Transfer,
    /// OptiX's start from glTF and from a bundle
    OptixStart,
    /// A path tracer, the radar example and `sight`. It needs NVRTC on the library path
    Programs,
    /// Rays a second, beside Embree, whose library must be on the path
    CpuRays,
    /// Filters, and all hits beside Embree
    CpuQueries,
    /// Scenes with holes, beside a filter callback; and the size of attributes
    CpuCutouts,
    /// A world of many bodies, beside Embree's instances
    CpuWorlds,
    /// Long, thin and coincident triangles, beside Embree
    Shapes,
    /// Overlapping meshes and a stray triangle. It also uses a GPU where there is one
    Arrangements,
    /// Builds and the first hit, beside Embree
    CpuStart,
    /// Importing Draco, beside `draco_decoder`, which must be on the path
    Draco,
    /// Ten times the triangles. It uses a GPU where there is one
    Scaling,
    /// A hit on a large scene, and caches of many entries. It needs no GPU
    Cache,
    /// Baking again after an edit, and what that stores. It needs no GPU
    Edits,
}

fn main() -> anyhow::Result<()> {
    // SAFETY: no other thread has started, and those that run beside a start of OptiX are idle or pure Rust.
    unsafe { raykiln_loader::optix::take_over_cache_variables() };
    serve::if_asked()?;
    let args = Args::parse();
    let settings = Settings {
        scenes: Scenes::new(&args.scenes, !args.no_generated)?,
        runs: args.runs,
        gpu: Device::open(0).and_then(Context::primary).map_err(Into::into),
    };
    let gpu = settings.gpu().map_or("no GPU".into(), |context| Machine::of(context.device()).0);
    let threads = rayon::current_num_threads();
    println!("{gpu}; {threads} threads; medians of {}, ± half their range", args.runs);

    let mut tables = Vec::new();
    for part in Part::value_variants().iter().filter(|part| args.only.is_empty() || args.only.contains(part))
    {
        let measured = match part {
            Part::GpuRays => gpu_rays::measure(&settings),
            Part::GpuQueries => queries::on_gpu(&settings),
            Part::GpuCutouts => cutouts::on_gpu(&settings),
            Part::GpuStart => gpu_start::measure(&settings),
            Part::GpuBuild => gpu_build::measure(&settings),
            Part::Transfer => transfer::measure(&settings),
            Part::OptixStart => optix_start::measure(&settings),
            Part::Programs => programs::measure(&settings),
            Part::CpuRays => cpu::rays(&settings),
            Part::CpuQueries => queries::on_cpu(&settings),
            Part::CpuCutouts => cutouts::on_cpu(&settings),
            Part::CpuWorlds => cpu_worlds::measure(&settings),
            Part::Shapes => cliffs::shapes(&settings),
            Part::Arrangements => cliffs::arrangements(&settings),
            Part::CpuStart => cpu::start(&settings),
            Part::Draco => draco::measure(&settings),
            Part::Scaling => scaling::measure(&settings),
            Part::Cache => cache::measure(&settings),
            Part::Edits => edits::measure(&settings),
        }?;
        measured.iter().for_each(|table| println!("\n{table}"));
        tables.extend(measured);
        // After each part, so that a later failure loses nothing.
        if let Some(path) = &args.json {
            let tables = Value::from_iter(tables.iter().map(Table::json));
            let all = json!({ "gpu": gpu, "threads": threads, "runs": args.runs, "tables": tables });
            std::fs::write(path, format!("{all:#}\n"))?;
        }
    }
    Ok(())
}
