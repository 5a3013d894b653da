//! `raykiln trace`

pub mod answers;
pub mod question;

use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;

use indicatif::{HumanCount, ProgressBar};
use raykiln_loader::{Field, Kind};
use serde_json::json;

use self::answers::{Answers, Tally};
use self::question::{Question, QuestionArgs};
use crate::cli::destinations::{Outputs, table_format};
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::json;
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common};
use crate::cli::output::{self, counted};
use crate::cli::tables::{HitFile, RayReader, TableError};

/// What a hit has unless `--fields` is given.
const USUAL_FIELDS: [Field; 6] =
    [Field::Hit, Field::Node, Field::Mesh, Field::Primitive, Field::Material, Field::PrimitiveTriangle];
/// How many rays are in memory at a time.
pub const BATCH_RAYS: usize = 1 << 18;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("input").args(["rays", "visible"]).required(true))]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// Rows of ox,oy,oz,dx,dy,dz[,tmin,tmax], as .npy or .csv, in the scene's own coordinates; - for standard input
    #[arg(long, value_name = "FILE")]
    rays: Option<PathBuf>,
    /// In place of rays, rows of x1,y1,z1,x2,y2,z2: find whether nothing lies between each two points
    #[arg(long, value_name = "FILE", conflicts_with_all = ["kind", "fields", "normals"])]
    visible: Option<PathBuf>,
    /// Where the hits go, as .npy, .csv or a .ply point cloud
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// What traces the rays
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    question: QuestionArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let input: &Path = args.rays.as_ref().or(args.visible.as_ref()).expect("clap requires one of them");
    let are_pairs = args.visible.is_some();
    let outputs = Outputs::new([&args.output], &[input, &args.source])?;
    let format = table_format(&args.output)?;
    // A mistake in the fields or in either file shows before a bake, which can be long.
    let (question, reader) = match are_pairs {
        true => (Question::only(Kind::Any, Field::Visible).in_format(format)?, RayReader::open_pairs(input)?),
        false => (args.question.question(&USUAL_FIELDS, format)?, RayReader::open(input)?),
    };
    let file = HitFile::create(&args.output)?;
    let opened =
        Opened::new(&args.source, args.backend.backend(), common, &args.import.giving(&question.fields))?;
    outputs.spare(&opened.files)?;
    let origin = opened.bundle.origin();
    let mut reader = reader.relative_to(origin);
    let expected_rays = reader.estimated_len();
    let (tracer, _) = args.filter.apply(opened.tracer(args.backend.backend_for(expected_rays), common)?)?;

    let mut answers = Answers::begin((&opened.bundle, &tracer), question, file, reader.is_f32())?;
    let bar = output::bar("rays", reader.len_hint());
    match are_pairs {
        true => read_ahead(|| reader.read_points(BATCH_RAYS), &bar, |pairs| answers.of_pairs(pairs))?,
        false => read_ahead(|| reader.read(BATCH_RAYS), &bar, |rays| answers.of_rays(rays))?,
    }
    let Tally { rays, hits, invalid_rays } = answers.finish(&opened.bundle)?;
    drop(bar);

    let (row, invalid_fate) = match are_pairs {
        true => ("pair", "cannot be visible, for having a NaN or an infinity"),
        false => ("ray", "missed for having a NaN, an infinity, no direction, or tmin above tmax"),
    };
    reader.warnings().iter().for_each(output::warning);
    if rays == 0 {
        output::warning(format_args!("{}: the table has no {row}s", input.display()));
    }
    if invalid_rays > 0 {
        output::warning(format_args!("{} {invalid_fate}", counted(invalid_rays, row)));
    }
    let (mut own, mut found) =
        (json!({ "rays": rays, "hits": hits, "invalid_rays": invalid_rays }), counted(hits, "hit"));
    if are_pairs {
        let visible = rays - hits - invalid_rays;
        (own["visible"], found) = (visible.into(), format!("{} visible", HumanCount(visible)));
    }
    let text = format!("{}, {found}, traced on {}", counted(rays, row), tracer.backend());
    common.print(json::of_tracer(&opened.bundle, &tracer, own), text)
}

/// Reads each batch while the one before is answered. One thread reads them all: the allocator keeps a freed batch for
/// each thread that has made one.
pub fn read_ahead<Row: Send>(
    mut read: impl FnMut() -> Result<Vec<Row>, TableError> + Send,
    bar: &ProgressBar,
    mut answer: impl FnMut(&[Row]) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    thread::scope(|scope| {
        let (sender, batches) = mpsc::sync_channel(0);
        scope.spawn(move || {
            loop {
                let batch = read();
                let has_failed = batch.is_err();
                if batch.as_ref().is_ok_and(Vec::is_empty) || sender.send(batch).is_err() || has_failed {
                    break;
                }
            }
        });
        for batch in batches {
            let batch = batch?;
            answer(&batch)?;
            bar.inc(batch.len() as u64);
        }
        Ok(())
    })
}
