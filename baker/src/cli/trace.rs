//! `raykiln trace`

use std::path::PathBuf;
use std::sync::mpsc::{self, Receiver};
use std::thread::{self, Scope};

use bytemuck::cast_slice;
use raykiln_loader::{Catalog, Field, Hit, Outcome, Query, Ray64, RaySource, Tracer};
use rayon::prelude::*;
use serde_json::json;

use crate::destinations::{Outputs, table_format};
use crate::fields;
use crate::options::{BackendName, Common, GltfArgs};
use crate::output::{self, counted};
use crate::source::Opened;
use crate::tables::{HitWriter, RayReader, TableError};

/// How many rays are in memory at a time.
const BATCH_RAYS: usize = 1 << 18;
/// About how long a row of rays is in a text file.
const TEXT_ROW_BYTES: u64 = 60;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a glTF file
    source: PathBuf,
    /// Rows of ox,oy,oz,dx,dy,dz[,tmin,tmax], as .npy or .csv, in the scene's own coordinates; - for standard input
    #[arg(long, value_name = "FILE")]
    rays: PathBuf,
    /// Where the hits go, as .npy or .csv
    #[arg(short, long, value_name = "FILE")]
    output: PathBuf,
    /// Only find out whether each ray meets anything
    #[arg(long, conflicts_with = "normals")]
    occlusion: bool,
    /// Add the unit normal of each triangle that is hit
    #[arg(long)]
    normals: bool,
    /// What traces the rays
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    gltf: GltfArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let outputs = Outputs::new([&args.output], &[&args.rays, &args.source])?;
    table_format(&args.output)?;
    let fields: &[Field] = match args {
        Args { occlusion: true, .. } => &[Field::Occluded],
        Args { normals: true, .. } => &[Field::Hit, Field::Normal],
        _ => &[Field::Hit],
    };
    // A mistake in either file shows before a bake, which can be long.
    let reader = RayReader::open(&args.rays)?;
    let mut writer = HitWriter::create(&args.output, fields)?;
    let opened = Opened::new(&args.source, args.backend.backend(), common, &args.gltf)?;
    outputs.spare(&opened.files)?;
    let mut reader = reader.relative_to(opened.bundle.origin());
    let text_bytes = args.rays.metadata().map_or(0, |metadata| metadata.len());
    let expected_rays = reader.len_hint().unwrap_or(text_bytes / TEXT_ROW_BYTES);
    let tracer = opened.tracer(args.backend.backend_for(expected_rays), common)?;
    let catalog = opened.bundle.catalog()?;

    let bar = output::bar("rays", reader.len_hint());
    let is_f32 = reader.is_f32();
    let (mut rays, mut hits, mut invalid_rays) = (0, 0, 0);
    thread::scope(|scope| {
        for batch in read_ahead(scope, &mut reader) {
            let batch = batch?;
            let rounded = is_f32.then(|| Vec::from_iter(batch.iter().map(Ray64::rounded)));
            let source = rounded.as_deref().map_or(RaySource::Rays64(&batch), RaySource::Rays);
            let (outcome, hit_count) = answer(&tracer, &catalog, source, fields, &mut writer)?;
            rays += batch.len() as u64;
            hits += hit_count as u64;
            invalid_rays += outcome.invalid_rays;
            bar.set_position(rays);
        }
        anyhow::Ok(())
    })?;
    opened.bundle.check_unchanged()?;
    writer.finish()?;
    drop(bar);

    reader.warnings().iter().for_each(output::warning);
    if rays == 0 {
        output::warning(format_args!("{}: the table has no rays", args.rays.display()));
    }
    if invalid_rays > 0 {
        let invalid = counted(invalid_rays, "ray");
        output::warning(format_args!(
            "{invalid} missed for having a NaN, an infinity, no direction, or tmin above tmax"
        ));
    }
    let own = json!({ "rays": rays, "hits": hits, "invalid_rays": invalid_rays });
    let text = format!("{}, {}, traced on {}", counted(rays, "ray"), counted(hits, "hit"), tracer.backend());
    common.print(fields::of_tracer(&opened.bundle, &tracer, own), text)
}

/// Reads each batch while the one before is traced. One thread reads them all: the allocator keeps a freed batch for
/// each thread that has made one.
fn read_ahead<'a>(
    scope: &'a Scope<'a, '_>,
    reader: &'a mut RayReader,
) -> Receiver<Result<Vec<Ray64>, TableError>> {
    let (sender, batches) = mpsc::sync_channel(0);
    scope.spawn(move || {
        loop {
            let batch = reader.read(BATCH_RAYS);
            let has_failed = batch.is_err();
            if batch.as_ref().is_ok_and(Vec::is_empty) || sender.send(batch).is_err() || has_failed {
                break;
            }
        }
    });
    batches
}

/// Traces one batch, writes its results, and counts its hits. Closest hits have [`Field::Hit`] first.
fn answer(
    tracer: &Tracer,
    catalog: &Catalog,
    rays: RaySource,
    fields: &[Field],
    writer: &mut HitWriter,
) -> anyhow::Result<(Outcome, usize)> {
    if fields == [Field::Occluded] {
        let mut occluded = vec![false; rays.count()];
        let outcome = tracer.trace(Query::any(rays, &mut occluded))?;
        writer.write(&[cast_slice(&occluded)], &[])?;
        return Ok((outcome, occluded.iter().filter(|&&occluded| occluded).count()));
    }
    let room = |field: &Field| vec![0u32; rays.count() * field.bytes() / size_of::<u32>()];
    let mut arrays = Vec::from_iter(fields.iter().map(room));
    let asked = fields.iter().zip(&mut arrays);
    let query = asked.fold(Query::closest(rays), |query, (&field, array)| query.field(field, array));
    let outcome = tracer.trace(query)?;
    let hits: &[Hit] = cast_slice(&arrays[0]);
    let ids: Vec<_> = hits.par_iter().with_min_len(1 << 12).map(|hit| catalog.gltf_ids(hit)).collect();
    writer.write(&Vec::from_iter(arrays.iter().map(|array| cast_slice(array))), &ids)?;
    Ok((outcome, hits.iter().filter(|hit| hit.is_hit()).count()))
}
