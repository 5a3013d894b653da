//! `raykiln render`

mod camera;
mod daylight;
mod shading;

use std::ops::Range;
use std::path::PathBuf;

use glam::Vec3;
use raykiln_loader::Field;
use rayon::prelude::*;
use serde_json::json;

use self::camera::CameraArgs;
use self::daylight::Daylight;
use self::shading::{Mode, Shader};
use crate::cli::destinations::Outputs;
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::kept::Kept;
use crate::cli::numbers::{parse_positive, parse_size};
use crate::cli::opened::Opened;
use crate::cli::options::{BackendName, Common, misuse};
use crate::cli::{json, output, picture};
use crate::view::framing;
use crate::view::lens::Lens;
use crate::view::look::{Measure, Seen};

/// Each pixel is the mean of a square of this many camera rays a side.
const SUBPIXELS: u32 = 2;
/// About how many rays are traced at a time.
const BAND_RAYS: u32 = 1 << 23;
const HEIGHT: u32 = 720;
const MAX_SIDE: u32 = 16_384;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle file, a pinned name, a key or the start of one, or a scene file
    source: PathBuf,
    /// Where the picture goes
    #[arg(short, long, value_name = "FILE.png")]
    output: PathBuf,
    /// What to draw
    #[arg(long, value_enum, default_value = "ao")]
    mode: Mode,
    /// The picture's size in pixels [default: 1280x720, or 720 high in the shape of a --camera]
    #[arg(long, value_name = "WIDTHxHEIGHT", value_parser = |text: &str| parse_size::<2>(text, MAX_SIDE))]
    size: Option<[u32; 2]>,
    /// Ambient occlusion rays for each pixel [default: 32]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=4096))]
    samples: Option<u32>,
    /// How far ambient occlusion reaches [default: a quarter of the typical distance in view]
    #[arg(long, value_name = "DISTANCE", value_parser = parse_positive)]
    range: Option<f64>,
    /// What traces the rays
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    camera: CameraArgs,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    let is_ambient = matches!(args.mode, Mode::Ao | Mode::Color);
    if !is_ambient && (args.samples.is_some() || args.range.is_some()) {
        return Err(misuse("--samples and --range are for --mode ao and --mode color"));
    }
    let outputs = Outputs::new([&args.output], &[&args.source])?;
    let mut file = picture::create(&args.output)?;
    let import = args.import.giving((args.mode == Mode::Color).then_some(Field::Color).as_slice());
    let opened = Opened::new(&args.source, args.backend.backend(), common, &import)?;
    outputs.spare(&opened.files)?;
    let own = args.camera.of_scene(&opened.bundle)?;
    let aspect = own.as_ref().and_then(|camera| camera.aspect).unwrap_or(16.0 / 9.0);
    let shaped = [((f64::from(HEIGHT) * aspect).round() as u32).clamp(1, MAX_SIDE), HEIGHT];
    let size @ [width, height] = args.size.unwrap_or(shaped);
    let samples = args.samples.unwrap_or(32).div_ceil(SUBPIXELS * SUBPIXELS);
    let rays_per_subpixel = if is_ambient { 1 + samples } else { 1 };
    let ray_count = u64::from(width * height * SUBPIXELS * SUBPIXELS) * u64::from(rays_per_subpixel);
    let (tracer, filter) = args.filter.apply(opened.tracer(args.backend.backend_for(ray_count), common)?)?;

    let kept = Kept { bundle: &opened.bundle, filter: filter.as_ref() };
    let camera = own.map_or_else(|| args.camera.framing(&kept, f64::from(width) / f64::from(height)), Ok)?;
    let lens = framing::lens(&camera, width * SUBPIXELS, height * SUBPIXELS);
    let shader = Shader::survey(&tracer, &camera, size, args.mode)?;
    let range = args.range.map_or(shader.typical_distance() / 4.0, |range| range as f32);
    let measure = match args.mode {
        Mode::Ao => Measure::Occlusion { samples, range },
        Mode::Cost => Measure::Steps,
        _ => Measure::Surface,
    };
    let (bundle, to_sun) = (&opened.bundle, daylight::sun_behind(&camera));
    let colours = |rows: Range<u32>| match args.mode {
        Mode::Color => {
            Daylight { bundle, tracer: &tracer, lens: &lens, to_sun, samples, range }.colours(rows)
        }
        _ => Ok(shader.colours(&Seen::through(&lens, &tracer, rows, measure)?, measure)),
    };
    let pixels = draw(&lens, rays_per_subpixel, colours)?;
    picture::write(&mut file, size, &pixels)?;
    file.publish()?;

    let name = output::inert(&args.output.to_string_lossy());
    let json = json::of_tracer(&opened.bundle, &tracer, json!({ "width": width, "height": height }));
    common.print(json, format_args!("{name}: {width}x{height}, traced on {}", tracer.backend()))
}

/// Traces and shades the picture in bands of whole rows.
fn draw(
    lens: &Lens,
    rays_per_subpixel: u32,
    colours: impl Fn(Range<u32>) -> anyhow::Result<Vec<Vec3>>,
) -> anyhow::Result<Vec<[u8; 3]>> {
    let (width, height) = (lens.width / SUBPIXELS, lens.height / SUBPIXELS);
    let subpixels_per_row = lens.width * SUBPIXELS;
    let offsets: [u32; (SUBPIXELS * SUBPIXELS) as usize] =
        std::array::from_fn(|index| index as u32 / SUBPIXELS * lens.width + index as u32 % SUBPIXELS);
    let band_rows = (BAND_RAYS / rays_per_subpixel.max(8) / subpixels_per_row).max(1);
    let bar = output::bar("rows", Some(height.into()));
    let mut picture = Vec::with_capacity((width * height) as usize);
    for top in (0..height).step_by(band_rows as usize) {
        let rows = band_rows.min(height - top);
        let band = colours(top * SUBPIXELS..(top + rows) * SUBPIXELS)?;
        picture.par_extend((0..rows * width).into_par_iter().map(|pixel| {
            let corner = pixel / width * subpixels_per_row + pixel % width * SUBPIXELS;
            let sum: Vec3 = offsets.iter().map(|offset| band[(corner + offset) as usize]).sum();
            (sum / offsets.len() as f32).to_array().map(|channel| (channel * 255.0).round() as u8)
        }));
        bar.inc(rows.into());
    }
    Ok(picture)
}
