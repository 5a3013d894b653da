//! `raykiln bench`

use std::path::PathBuf;

use anyhow::ensure;
use raykiln_loader::Backend;
use serde_json::json;

use crate::bench::{RayKind, Workload, rate_in_place};
use crate::cli::import_args::ImportArgs;
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common};
use crate::cli::output;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// A back end to measure (repeatable) [default: all that work here]
    #[arg(long, value_enum)]
    backend: Vec<BackendName>,
    /// How many rays of each kind
    #[arg(long, value_name = "N", default_value_t = 1 << 22, value_parser = clap::value_parser!(u32).range(1..=1 << 28))]
    rays: u32,
    /// How many times each is timed
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u16).range(1..))]
    runs: u16,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let opened = Opened::new(&args.source, Backend::Auto, common, &args.import)?;
    let mut tracers = Vec::new();
    for name in &args.backend {
        tracers.push(opened.tracer(name.backend(), common)?);
    }
    if args.backend.is_empty() {
        for backend in [Backend::Cpu, Backend::Cuda, Backend::Optix] {
            match opened.tracer(backend, common) {
                Ok(tracer) => tracers.push(tracer),
                Err(error) if backend == Backend::Cpu => return Err(error),
                Err(error) => output::warning(format_args!("{backend} is left out: {error}")),
            }
        }
    }

    let bar = output::bar("measurements", Some((RayKind::ALL.len() * tracers.len()) as u64));
    let mut rows = Vec::new();
    let mut table = tracers
        .iter()
        .fold(format!("{:<10}", "Mrays/s"), |line, tracer| format!("{line}{:>14}", tracer.backend()));
    for kind in RayKind::ALL {
        let workload = Workload::new(&opened.bundle, &tracers[0], kind, args.rays as usize)?;
        ensure!(
            !workload.rays.is_empty(),
            "{} shows no surface to start {kind} rays from",
            args.source.display()
        );
        table += &format!("\n{kind:<10}");
        for tracer in &tracers {
            let rate = rate_in_place(tracer, &workload, args.runs.into())?;
            table += &format!("{rate:>14}");
            rows.push(json!({
                "backend": tracer.backend().to_string(),
                "device": tracer.report().device,
                "kind": kind.to_string(),
                "rays": workload.rays.len(),
                "rays_per_second": rate.scaled(1e6),
            }));
            bar.inc(1);
        }
    }
    drop(bar);
    common.print(json!({ "key": opened.bundle.key().to_string(), "results": rows }), table)
}
