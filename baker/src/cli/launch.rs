//! `raykiln launch`

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, bail};
use raykiln_cache_format::PendingFile;
use raykiln_loader::program::{Element, Number, Program};
use raykiln_loader::{Bundle, Outcome};
use serde_json::json;

use crate::Baker;
use crate::cli::destinations::{Outputs, check_format};
use crate::cli::filter::FilterArgs;
use crate::cli::import_args::ImportArgs;
use crate::cli::json;
use crate::cli::numbers::split_lengths;
use crate::cli::opened::{Opened, tell_notes};
use crate::cli::options::{BackendName, Common, misuse};
use crate::cli::output::{self, counted};
use crate::cli::source::Found;
use crate::cli::tables::array::{self, AnyNumber};
use crate::cli::tables::write_array_header;

#[derive(clap::Args)]
pub struct Args {
    /// A bundle that was baked with --program: a file, a pinned name, a key or the start of one, or its scene file
    source: PathBuf,
    /// The program to run; `inspect` on the bundle lists them with their parameters
    #[arg(long, value_name = "NAME")]
    entry: String,
    /// How many indices the launch has along each of its dimensions
    #[arg(long, value_name = "X[,Y[,Z]]", value_parser = parse_lengths)]
    dims: Lengths,
    /// Give a parameter its value. A vector takes several numbers
    #[arg(long, value_name = "NAME=NUMBER[,...]", value_parser = parse_named)]
    set: Vec<(String, String)>,
    /// Point a parameter at an array, whose numbers are converted to its type
    #[arg(long = "in", value_name = "NAME=FILE.npy", value_parser = parse_named)]
    inputs: Vec<(String, String)>,
    /// Save what a parameter points at. That starts as zeros, unless --in gives it too
    #[arg(long = "out", value_name = "NAME=FILE.npy", value_parser = parse_named)]
    outputs: Vec<(String, String)>,
    /// How many elements an output has [default: one for each index, as Z,Y,X]
    #[arg(long, value_name = "NAME=LENGTH[,...]", value_parser = parse_named)]
    shape: Vec<(String, String)>,
    /// Count the rays, and show how many were traced a second
    #[arg(long)]
    count_rays: bool,
    /// What runs the program, which takes a GPU
    #[arg(long, value_enum, default_value = "auto")]
    backend: BackendName,
    #[command(flatten)]
    filter: FilterArgs,
    #[command(flatten)]
    import: ImportArgs,
}

#[derive(Clone)]
struct Lengths(Vec<u64>);

fn parse_lengths(text: &str) -> anyhow::Result<Lengths> {
    split_lengths(text).map(Lengths).context("expected whole numbers, such as 640,480")
}

fn parse_named(text: &str) -> anyhow::Result<(String, String)> {
    let (name, value) = text.split_once('=').context("expected a parameter's name, then = and its value")?;
    Ok((name.trim().into(), value.into()))
}

/// What one pointer points at.
struct Buffer<'a> {
    name: &'a str,
    bytes: Vec<u8>,
    is_input: bool,
    /// With its header written.
    output: Option<PendingFile>,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if args.dims.0.len() > 3 {
        return Err(misuse("--dims takes one, two or three numbers"));
    }
    let outputs = Outputs::new(args.outputs.iter().map(|(_, path)| path), &[&args.source])?;
    let opened = open(args, common)?;
    outputs.spare(&opened.files)?;
    let programs = opened.bundle.programs()?;
    let Some(program) = programs.iter().find(|program| program.name == args.entry) else {
        let names = Vec::from_iter(programs.iter().map(|program| &program.name));
        let advice = if names.is_empty() {
            "bake it with --program".into()
        } else {
            format!("it has {}", output::a_few(&names))
        };
        bail!("{} has no program named {}; {advice}", args.source.display(), args.entry);
    };
    let values =
        args.set.iter().map(|(name, text)| Ok((name, value(&element_of(program, name)?, name, text)?)));
    let values = values.collect::<anyhow::Result<Vec<_>>>()?;
    let (tracer, _) = args.filter.apply(opened.quiet_tracer(args.backend.backend(), common)?)?;
    let mut buffers = buffers(args, program)?;

    let mut launch = tracer.launch(&args.entry, &args.dims.0)?;
    tell_notes(&tracer);
    let indices = args.dims.0.iter().product();
    let bar = output::bar("indices", Some(indices));
    for (name, bytes) in &values {
        launch = launch.value_bytes(name, bytes);
    }
    for Buffer { name, bytes, is_input, output } in &mut buffers {
        launch = match (is_input, output) {
            (_, None) => launch.input(name, bytes),
            (true, _) => launch.in_out(name, bytes),
            (false, _) => launch.output(name, bytes),
        };
    }
    let (start, mut seconds) = (Instant::now(), 0.0);
    let launch = if args.count_rays { launch.count_rays() } else { launch };
    let Outcome { invalid_rays, rays, .. } = launch
        .on_progress(|done, _| {
            seconds = start.elapsed().as_secs_f64();
            bar.set_position(done);
            ControlFlow::Continue(())
        })
        .run()?;
    drop(bar);
    save(buffers)?;

    if invalid_rays > 0 {
        output::warning(format_args!(
            "{} missed for being invalid; bake with --debug to learn where",
            counted(invalid_rays, "ray")
        ));
    }
    let (backend, rate) = (tracer.backend(), rays.map(|rays| rays as f64 / seconds.max(1e-9)));
    let own = json!({
        "indices": indices,
        "time_ms": seconds * 1e3,
        "rays": rays,
        "rays_per_second": rate,
        "invalid_rays": invalid_rays,
    });
    let traced = rays
        .zip(rate)
        .map(|(rays, rate)| format!("; {}, {:.0} million a second", counted(rays, "ray"), rate / 1e6));
    let ran = format!("{} ran {} on {backend} in {seconds:.3} s", args.entry, counted(indices, "time"));
    common.print(json::of_tracer(&opened.bundle, &tracer, own), ran + &traced.unwrap_or_default())
}

/// A scene file stands for the last used of its bakes that have the program. A new bake would have none.
fn open(args: &Args, common: &Common) -> anyhow::Result<Opened> {
    if let Some(path) = Found::find(&args.source, common, &args.import)?.bundle_path() {
        return Opened::bundle_at(path);
    }
    let cache = common.cache()?;
    let has_program = |path: &PathBuf| {
        let programs = Bundle::peek(path).and_then(|bundle| bundle.programs());
        programs.is_ok_and(|programs| programs.iter().any(|program| program.name == args.entry))
    };
    let bakes = Baker::new(cache.clone()).finder()?.find(&args.source, &args.import.options())?;
    let paths = bakes.entries.into_iter().map(|key| cache.store().entry_path(key)).filter(has_program);
    let Some(path) = paths.max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok()) else {
        let Args { source, entry, .. } = args;
        bail!("no bake of {} has a program named {entry}; bake it with --program", source.display());
    };
    let mut opened = Opened::bundle_at(&path)?;
    opened.files.extend(bakes.files);
    Ok(opened)
}

fn element_of(program: &Program, name: &str) -> anyhow::Result<Element> {
    let parameter = program.parameters.iter().find(|parameter| parameter.name == name);
    match parameter.map(|parameter| parameter.element) {
        None => Err(misuse(&format!("{name} is no parameter of {program}"))),
        Some(Element { number: Number::Filter, .. }) => Err(misuse(&format!(
            "{name} is a filter, which --ignore-node, --ignore-material, --ignore-instance, --cull and --min-alpha give"
        ))),
        Some(element) => Ok(element),
    }
}

fn value(element: &Element, name: &str, text: &str) -> anyhow::Result<Vec<u8>> {
    let scalar = |text: &str| {
        let whole = text.parse().ok().or(text.parse::<bool>().ok().map(i128::from));
        whole.map(AnyNumber::Whole).or(text.parse().ok().map(AnyNumber::Real))
    };
    let mut bytes = Vec::new();
    let fit =
        text.split(',').try_for_each(|number| array::append(scalar(number.trim())?, element, &mut bytes));
    match fit.is_some() && bytes.len() == element.bytes() {
        true => Ok(bytes),
        false => Err(misuse(&format!("{name} takes {element}, which {text:?} is not"))),
    }
}

/// Reads the inputs, and starts the outputs' files.
fn buffers<'a>(args: &'a Args, program: &Program) -> anyhow::Result<Vec<Buffer<'a>>> {
    let given = |list: &'a [(String, String)], name: &str| {
        list.iter().rfind(|(other, _)| other == name).map(|(_, value)| value)
    };
    let starts_as_zeros = |name| given(&args.outputs, name).is_some() && given(&args.inputs, name).is_none();
    if let Some((name, _)) = args.shape.iter().find(|(name, _)| !starts_as_zeros(name)) {
        return Err(misuse(&format!("--shape {name} needs an --out of that name, and no --in")));
    }
    let mut buffers = Vec::new();
    for (name, path) in args.inputs.iter().filter(|(name, _)| given(&args.outputs, name).is_none()) {
        let (_, bytes) = array::read(path.as_ref(), &element_of(program, name)?)?;
        buffers.push(Buffer { name, bytes, is_input: true, output: None });
    }
    for (name, path) in &args.outputs {
        let (element, input) = (element_of(program, name)?, given(&args.inputs, name));
        check_format(path.as_ref(), "npy")?;
        let others = args.inputs.iter().filter(|(other, _)| other != name).map(|(_, path)| Path::new(path));
        Outputs::new([path], &Vec::from_iter(others))?;
        let (shape, bytes) = match (input, given(&args.shape, name)) {
            (Some(input), _) => array::read(input.as_ref(), &element)?,
            (None, Some(text)) => zeros(
                parse_lengths(text).map_err(|error| misuse(&format!("--shape {name}: {error}")))?.0,
                &element,
            )?,
            (None, None) => zeros(args.dims.0.iter().rev().copied().collect(), &element)?,
        };
        let mut file = PendingFile::create(path.as_ref())?;
        write_array_header(&mut file, &element.numpy_code(), &shape)
            .map_err(output::cannot_write(path.as_ref()))?;
        buffers.push(Buffer { name, bytes, is_input: input.is_some(), output: Some(file) });
    }
    Ok(buffers)
}

/// An array of this many elements, in which a vector's lanes are the last dimension.
fn zeros(mut shape: Vec<u64>, element: &Element) -> anyhow::Result<(Vec<u64>, Vec<u8>)> {
    shape.extend((element.lanes > 1).then_some(element.lanes as u64));
    let size = shape
        .iter()
        .try_fold(element.number_bytes, |size, &length| size.checked_mul(length.try_into().ok()?));
    let bytes = size.and_then(|size| bytemuck::try_zeroed_vec(size).ok());
    let bytes = bytes
        .with_context(|| format!("an output of shape {shape:?} does not fit in memory; give it a --shape"))?;
    Ok((shape, bytes))
}

/// No file appears until all are written.
fn save(buffers: Vec<Buffer>) -> anyhow::Result<()> {
    let mut files = Vec::new();
    for (bytes, mut file) in buffers.into_iter().filter_map(|buffer| Some((buffer.bytes, buffer.output?))) {
        file.write_all(&bytes).map_err(output::cannot_write(file.path()))?;
        files.push(file);
    }
    Ok(PendingFile::publish_all(files)?)
}
