//! `raykiln nearest`

use std::path::PathBuf;

use anyhow::Context;
use glam::{DVec3, U64Vec3};
use indicatif::HumanCount;
use raykiln_loader::{Field, Kind};
use serde_json::json;

use crate::cli::destinations::{Outputs, table_format};
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::json;
use crate::cli::numbers::{parse_distance, parse_finite, parse_point, parse_size};
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common, misuse};
use crate::cli::output::{self, counted};
use crate::cli::tables::{HitFile, RayReader};
use crate::cli::trace::answers::{Answers, Tally};
use crate::cli::trace::question::{Question, field, fields_help};
use crate::cli::trace::{BATCH_RAYS, read_ahead};

/// What a point has unless `--fields` is given.
const USUAL_FIELDS: [Field; 11] = [
    Field::Distance,
    Field::Position64,
    Field::U,
    Field::V,
    Field::Instance,
    Field::Triangle,
    Field::Node,
    Field::Mesh,
    Field::Primitive,
    Field::Material,
    Field::PrimitiveTriangle,
];
const MAX_SIDE: u32 = 1 << 20;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").args(["points", "grid"]).required(true))]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// Rows of x,y,z, as .npy, .csv or .ply, in the scene's own coordinates; - for standard input
    #[arg(long, value_name = "FILE")]
    points: Option<PathBuf>,
    /// In place of a file, this many points along x, y and z, of which z counts fastest
    #[arg(long, value_name = "NXxNYxNZ", value_parser = parse_grid, requires_all = ["corner", "step"])]
    grid: Option<U64Vec3>,
    /// The grid's first point
    #[arg(long, value_name = "X,Y,Z", value_parser = parse_point, allow_hyphen_values = true, conflicts_with = "points")]
    corner: Option<DVec3>,
    /// From one of its points to the next: one number, or one for each axis
    #[arg(long, value_parser = parse_step, allow_hyphen_values = true, conflicts_with = "points")]
    step: Option<DVec3>,
    /// Where the answers go, as .npy, .csv or a .ply point cloud
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Make the distance negative inside
    #[arg(long)]
    signed: bool,
    /// Find nothing that is further than this
    #[arg(long, value_name = "DISTANCE", value_parser = parse_distance)]
    max_distance: Option<f64>,
    #[arg(long, value_name = "LIST", value_delimiter = ',', help = fields_help(Kind::Nearest, "point"))]
    fields: Vec<String>,
    /// What answers
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

fn parse_grid(text: &str) -> anyhow::Result<U64Vec3> {
    Ok(parse_size(text, MAX_SIDE)?.map(u64::from).into())
}

fn parse_step(text: &str) -> anyhow::Result<DVec3> {
    parse_finite(text)
        .map(DVec3::splat)
        .or_else(|_| parse_point(text))
        .ok()
        .context("expected one number or three")
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let inputs = Vec::from_iter(args.points.iter().chain([&args.source]).map(PathBuf::as_path));
    let outputs = Outputs::new([&args.output], &inputs)?;
    let format = table_format(&args.output)?;
    // A mistake in the fields or in either file shows before a bake, which can be long.
    let named =
        args.fields.iter().map(|name| field(name.trim(), Kind::Nearest)).collect::<Result<Vec<_>, _>>()?;
    let columns = Question::new(
        Kind::Nearest,
        if named.is_empty() { &USUAL_FIELDS[..] } else { &named }.iter().copied(),
    )
    .in_format(format)?;
    if args.signed
        && columns.fields.contains(&Field::Distance) == columns.fields.contains(&Field::SignedDistance)
    {
        return Err(misuse("--signed takes --fields with distance, and without signed_distance"));
    }
    let reader = args.points.as_deref().map(RayReader::open_points).transpose()?;
    let file = HitFile::create(&args.output)?;
    let opened =
        Opened::new(&args.source, args.backend.backend(), common, &args.import.giving(&columns.fields))?;
    outputs.spare(&opened.files)?;
    let origin = DVec3::from(opened.bundle.origin());
    let mut reader = reader.map(|reader| reader.relative_to(origin.into()));
    let in_grid = args.grid.map(U64Vec3::element_product);
    let expected = in_grid.or(reader.as_ref().map(RayReader::estimated_len)).unwrap_or(0);
    let (tracer, _) = args.filter.apply(opened.tracer(args.backend.backend_for(expected), common)?)?;

    let is_f32 = reader.as_ref().is_some_and(RayReader::is_f32);
    let mut answers = Answers::begin((&opened.bundle, &tracer), columns, file, is_f32)?;
    // The column keeps its name.
    let distance = answers.question.fields.iter_mut().find(|field| args.signed && **field == Field::Distance);
    distance.into_iter().for_each(|field| *field = Field::SignedDistance);
    let bar = output::bar("points", in_grid.or(reader.as_ref().and_then(RayReader::len_hint)));
    let mut of_grid = args
        .grid
        .zip(args.corner)
        .zip(args.step)
        .into_iter()
        .flat_map(|((size, corner), step)| grid(size, corner - origin, step));
    let read = || match &mut reader {
        Some(reader) => reader.read_points(BATCH_RAYS),
        None => Ok(of_grid.by_ref().take(BATCH_RAYS).collect()),
    };
    let max_distance = args.max_distance.map_or(f32::INFINITY, |distance| distance as f32);
    read_ahead(read, &bar, |points| answers.of_points(points, max_distance))?;
    let Tally { rays: points, hits: found, invalid_rays: invalid } = answers.finish(&opened.bundle)?;
    drop(bar);

    reader.iter().flat_map(RayReader::warnings).for_each(output::warning);
    if let (0, Some(path)) = (points, &args.points) {
        output::warning(format_args!("{}: the table has no points", path.display()));
    }
    if invalid > 0 {
        output::warning(format_args!(
            "{} found nothing, for having a NaN or an infinity",
            counted(invalid, "point")
        ));
    }
    let own = json!({ "points": points, "found": found, "invalid_points": invalid });
    let text = format!(
        "{}, {} with a nearest surface, on {}",
        counted(points, "point"),
        HumanCount(found),
        tracer.backend()
    );
    common.print(json::of_tracer(&opened.bundle, &tracer, own), text)
}

/// Unlike the loader's `Grid`, it holds nothing, as the answers are streamed.
fn grid(size: U64Vec3, corner: DVec3, step: DVec3) -> impl Iterator<Item = [f64; 3]> {
    let place = move |index| U64Vec3::new(index / size.z / size.y, index / size.z % size.y, index % size.z);
    (0..size.element_product()).map(move |index| (corner + place(index).as_dvec3() * step).into())
}
