//! `raykiln scan`

mod sensor;

use std::path::PathBuf;

use raykiln_loader::Field;
use serde_json::json;

use self::sensor::SensorArgs;
use crate::cli::destinations::{Outputs, table_format};
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::json;
use crate::cli::numbers::{parse_distance, parse_positive};
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common, misuse};
use crate::cli::output::{self, counted};
use crate::cli::tables::{HitFile, PoseReader};
use crate::cli::trace::answers::{Answers, Tally};
use crate::cli::trace::question::QuestionArgs;

/// What a hit has unless `--fields` is given.
const USUAL_FIELDS: [Field; 2] = [Field::Position64, Field::T];

#[derive(clap::Args)]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// Rows of x,y,z,qx,qy,qz,qw, as .npy or .csv, in the scene's own coordinates; - for standard input
    #[arg(long, value_name = "FILE")]
    poses: PathBuf,
    /// Where their columns have no names, they are x,y,z,qw,qx,qy,qz
    #[arg(long)]
    scalar_first: bool,
    /// Where the hits go, pose by pose, as .npy, .csv or a .ply point cloud
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What is nearer is not seen
    #[arg(long, value_name = "DISTANCE", default_value_t = 0.0, value_parser = parse_distance)]
    tmin: f64,
    /// How far the sensor sees [default: no limit]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_positive)]
    tmax: Option<f64>,
    /// What traces the rays
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    sensor: SensorArgs,
    #[command(flatten)]
    question: QuestionArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let range = [args.tmin, args.tmax.unwrap_or(f64::INFINITY)].map(|end| end as f32);
    if range[0] > range[1] {
        return Err(misuse("--tmin is beyond --tmax"));
    }
    let outputs = Outputs::new([&args.output], &[&args.poses, &args.source])?;
    let format = table_format(&args.output)?;
    // A mistake in the options or in either file shows before a bake, which can be long.
    let (pattern, question) = (args.sensor.pattern()?, args.question.question(&USUAL_FIELDS, format)?);
    let (mut reader, file) =
        (PoseReader::open(&args.poses, args.scalar_first)?, HitFile::create(&args.output)?);
    let opened =
        Opened::new(&args.source, args.backend.backend(), common, &args.import.giving(&question.fields))?;
    outputs.spare(&opened.files)?;
    let (origin, each) = (opened.bundle.origin(), pattern.directions.len() as u64);
    let expected_rays = reader.table.estimated_len().saturating_mul(each);
    let (tracer, _) = args.filter.apply(opened.tracer(args.backend.backend_for(expected_rays), common)?)?;

    let mut answers = Answers::begin((&opened.bundle, &tracer), question, file, reader.table.is_f32())?;
    let (bar, at_once) = (output::bar("poses", reader.table.len_hint()), answers.poses_at_once(&pattern));
    while let poses @ [_, ..] = &reader.read(at_once, origin)?[..] {
        answers.of_scan(&pattern, poses, range)?;
        bar.inc(poses.len() as u64);
    }
    let Tally { rays, hits, invalid_rays } = answers.finish(&opened.bundle)?;
    drop(bar);

    reader.table.warnings().iter().for_each(output::warning);
    if rays == 0 {
        output::warning(format_args!("{}: the table has no poses", args.poses.display()));
    }
    if invalid_rays > 0 {
        let lost = counted(invalid_rays.div_ceil(each), "pose");
        output::warning(format_args!(
            "{lost} saw nothing for having a NaN, an infinity or a quaternion of zeros"
        ));
    }
    let own = json!({ "poses": rays / each, "rays": rays, "hits": hits, "invalid_rays": invalid_rays });
    let totals =
        [(rays / each, "pose"), (rays, "ray"), (hits, "hit")].map(|(count, noun)| counted(count, noun));
    let text = format!("{}, traced on {}", totals.join(", "), tracer.backend());
    common.print(json::of_tracer(&opened.bundle, &tracer, own), text)
}
