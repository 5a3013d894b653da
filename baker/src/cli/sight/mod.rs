//! `raykiln sight`

mod cloud;
mod observers;
mod plot;
mod views;

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use glam::DVec3;
use indicatif::HumanCount;
use raykiln_cache_format::PendingFile;
use raykiln_loader::Sight;
use serde_json::json;

use self::views::ViewWriter;
use crate::cli::destinations::{Outputs, Table};
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::kept::Kept;
use crate::cli::numbers::{parse_direction, parse_distance, parse_finite, parse_positive};
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common, misuse};
use crate::cli::output::{self, counted};
use crate::cli::tables::{Observers, read_observers};
use crate::cli::{json, picture};

/// About how many rays' results are in memory at a time.
const BATCH_RAYS: usize = 1 << 25;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// Rows of x,y,z[,height], as .npy, .csv or .ply, in the scene's own coordinates; or the word `vertices` for the scene's
    #[arg(long, value_name = "FILE|vertices")]
    observers: PathBuf,
    /// How many directions each observer looks in
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=BATCH_RAYS as i64))]
    directions: u32,
    /// Where the distances go, as .npy or .csv; or what is seen, as a .ply point cloud
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// One angle for a ring of directions, or two for a spiral that covers the band between them evenly
    #[arg(long, value_name = "DEGREES[:DEGREES]", default_value = "0", allow_hyphen_values = true, value_parser = parse_elevations)]
    elevation: [f64; 2],
    /// How far observers see [default: no limit]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_positive)]
    range: Option<f64>,
    /// How far above each observer its eye is, unless the table has a column `height`
    #[arg(long, value_name = "DISTANCE", default_value_t = 0.0, allow_hyphen_values = true, value_parser = parse_finite)]
    height: f64,
    /// Which way is up
    #[arg(long, value_name = "AXIS|X,Y,Z", default_value = "y", allow_hyphen_values = true, value_parser = parse_direction)]
    up: DVec3,
    /// What is nearer is not seen [default: only the surfaces that the eye lies on are not]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    tmin: Option<f64>,
    /// Also draw the scene from above, with what the observers see
    #[arg(long, value_name = "FILE.png")]
    plot: Option<PathBuf>,
    /// Also write where the observers are, as .npy, .csv or .ply
    #[arg(long, value_name = "FILE")]
    save_observers: Option<PathBuf>,
    /// What traces the rays
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

fn parse_elevations(text: &str) -> anyhow::Result<[f64; 2]> {
    let (first, second) = text.split_once(':').or(text.split_once("..")).unwrap_or((text, text));
    let angle = |text| parse_finite(text).context("expected an angle or two, such as 5 or -10:30");
    let (first, second) = (angle(first)?, angle(second)?);
    ensure!(first.abs().max(second.abs()) <= 90.0, "an elevation is between -90 and 90 degrees");
    Ok([first.min(second), first.max(second)])
}

impl Args {
    fn sight(&self) -> Sight {
        let mut sight = Sight::new(self.directions);
        (sight.elevations, sight.height, sight.up) = (self.elevation, self.height as f32, self.up.into());
        (sight.range, sight.tmin) =
            (self.range.map_or(sight.range, |range| range as f32), self.tmin.map(|tmin| tmin as f32));
        sight
    }
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if args.tmin.zip(args.range).is_some_and(|(tmin, range)| tmin > range) {
        return Err(misuse("--tmin is beyond --range"));
    }
    let outputs = [&args.output].into_iter().chain(&args.plot).chain(&args.save_observers);
    let outputs = Outputs::new(outputs, &[&args.observers, &args.source])?;
    // A mistake in any file shows before a bake, which can be long.
    let given = (args.observers != Path::new("vertices"))
        .then(|| read_observers(&args.observers, output::warning))
        .transpose()?;
    let (file, places) =
        (Table::create(&args.output)?, args.save_observers.as_deref().map(Table::create).transpose()?);
    let plot = args.plot.as_deref().map(picture::create).transpose()?;

    let opened = Opened::new(&args.source, args.backend.backend(), common, &args.import)?;
    outputs.spare(&opened.files)?;
    let (bundle, mut sight, each) = (&opened.bundle, args.sight(), args.directions as usize);
    // A closed mesh has half as many vertices as triangles.
    let expected = given.as_ref().map_or(bundle.triangle_count() / 2, |given| given.points.len() as u64);
    let backend = args.backend.backend_for(expected.saturating_mul(each as u64));
    let (tracer, filter) = args.filter.apply(opened.tracer(backend, common)?)?;
    let kept = Kept { bundle, filter: filter.as_ref() };
    let vertices = || kept.vertices().map(|points| Observers { points, heights: None });
    let Observers { points, heights } = given.map_or_else(vertices, Ok)?;
    let mut raised = Vec::from_iter(points.iter().map(|&point| DVec3::from(point)));
    if let Some(heights) = heights {
        raised.iter_mut().zip(heights).for_each(|(point, height)| *point += height * args.up.normalize());
        sight.height = 0.0;
    }
    let observers =
        Vec::from_iter(raised.into_iter().map(|point| (point - DVec3::from(bundle.origin())).to_array()));
    let rays = observers.len() as u64 * each as u64;

    let failed = &output::cannot_write(&args.output);
    let mut writer =
        ViewWriter::new(file, &sight, observers.len(), (bundle, bundle.catalog()?)).map_err(failed)?;
    let (bar, mut blocked, mut invalid_rays) = (output::bar("observers", Some(observers.len() as u64)), 0, 0);
    let (mut distances, mut blockers) = (Vec::new(), writer.names_blockers().then(Vec::new));
    for batch in observers.chunks(BATCH_RAYS / each) {
        distances.resize(batch.len() * each, 0.0);
        blockers.iter_mut().for_each(|blockers| blockers.resize(distances.len(), 0));
        invalid_rays += tracer.sight64(&sight, batch, &mut distances, blockers.as_deref_mut())?.invalid_rays;
        writer.write(batch, &distances, blockers.as_deref().unwrap_or_default()).map_err(failed)?;
        blocked += distances.iter().filter(|distance| distance.is_finite()).count() as u64;
        bar.inc(batch.len() as u64);
    }
    drop(bar);
    let save = |(table, path)| observers::write(table, &points, bundle).map_err(output::cannot_write(path));
    let places = places.zip(args.save_observers.as_deref()).map(save).transpose()?;
    let plot = plot.map(|file| plot::draw(file, &tracer, &kept, &sight, &observers)).transpose()?;
    bundle.check_unchanged()?;
    PendingFile::publish_all([writer.finish().map_err(failed)?].into_iter().chain(places).chain(plot))?;

    if invalid_rays > 0 {
        let lost = counted(invalid_rays.div_ceil(each as u64), "observer");
        output::warning(format_args!("{lost} saw nothing for having a NaN or an infinity"));
    }
    let (backend, count) = (tracer.backend(), observers.len() as u64);
    let own = json!({ "observers": count, "directions": each, "blocked": blocked });
    let (observers, rays, blocked) = (counted(count, "observer"), counted(rays, "view"), HumanCount(blocked));
    let text = format!("{observers}, {rays}, {blocked} blocked, traced on {backend}");
    common.print(json::of_tracer(bundle, &tracer, own), text)
}
