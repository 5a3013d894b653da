//! `raykiln inspect`

mod code;
mod listing;
mod meshes;
mod sah;
mod selectable;

use std::path::{Path, PathBuf};

use indicatif::HumanCount;
use raykiln_cache_format::Part;
use raykiln_cache_format::parts::MappedBvh;
use raykiln_cache_format::parts::optix_accel;
use raykiln_cache_format::parts::packs::{LAYOUT, PACK};
use raykiln_cache_format::parts::scene::{GASES, SCENE};
use raykiln_loader::{Backend, Bundle, Camera, Catalog};
use serde_json::{Value, json};

use self::code::Code;
use self::meshes::MeshRow;
use self::selectable::{InFull, Selectable};
use crate::cache::target_of;
use crate::cli::folders::{self, FILE_EXTENSIONS};
use crate::cli::import_args::ImportArgs;
use crate::cli::json;
use crate::cli::opened::Opened;
use crate::cli::options::Common;
use crate::cli::output::{self, inert, size};
use crate::cli::tally::Tally;

#[derive(clap::Args)]
pub struct Args {
    /// Bundle files, pinned names, keys or their starts, scene files, or folders of files [default: list the cache]
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    #[command(flatten)]
    in_full: InFull,
    #[command(flatten)]
    import: ImportArgs,
}

pub fn run(args: &Args, common: &Common) -> anyhow::Result<()> {
    if args.sources.is_empty() {
        args.import.refuse("no SOURCE was given")?;
        return listing::run(common);
    }
    let expand = |argument| {
        folders::expand(argument, FILE_EXTENSIONS).into_iter().map(move |source| (argument, source))
    };
    let sources = Vec::from_iter(args.sources.iter().map(PathBuf::as_path).flat_map(expand));
    let (mut tally, is_one_of_many) = (Tally::of(sources.len()), sources.len() > 1);
    for (argument, source) in sources {
        let name = source.as_deref().unwrap_or(argument).to_owned();
        let shown = source.and_then(|source| describe(&source, &args.import.within(argument), args, common));
        let apart = |text| {
            if is_one_of_many && !common.json {
                format!("{}\n{text}\n", inert(&name.to_string_lossy()))
            } else {
                text
            }
        };
        tally.record(&name, shown.and_then(|text| Ok(output::print(apart(text))?)).map(|()| "shown"));
    }
    tally.conclude(common)
}

fn describe(source: &Path, import: &ImportArgs, args: &Args, common: &Common) -> anyhow::Result<String> {
    let opened = Opened::new(source, Backend::Auto, common, import)?;
    let (bundle, catalog) = (&opened.bundle, &opened.bundle.catalog()?);
    let costs = sah::costs(&MappedBvh::verified(bundle.scene())?.bvh(), &bundle.scene().records(&GASES)?);
    let (meshes, optix, code) =
        (meshes::rows(bundle, catalog, &costs)?, optix_options(bundle)?, Code::of(bundle)?);
    let selectable = Selectable::of(catalog, args.in_full)?;
    let found = Inspection {
        bundle,
        source,
        path: &opened.path,
        catalog,
        scene_cost: costs.scene,
        meshes,
        selectable,
        optix,
        code,
    };
    Ok(if common.json { found.json().to_string() } else { found.text() })
}

struct Inspection<'a> {
    bundle: &'a Bundle,
    source: &'a Path,
    path: &'a Path,
    catalog: &'a Catalog,
    scene_cost: f64,
    meshes: Vec<MeshRow<'a>>,
    selectable: Selectable<'a>,
    optix: (Value, Option<String>),
    code: Code,
}

impl Inspection<'_> {
    /// The scene counts as one.
    fn parts(&self) -> impl Iterator<Item = &Part> {
        let others = self.bundle.entry().parts().filter(|part| ![SCENE, LAYOUT, PACK].contains(&part.kind()));
        [self.bundle.scene()].into_iter().chain(others)
    }

    fn packs(&self) -> impl Iterator<Item = &Part> {
        self.bundle.entry().portable.iter().filter(|part| part.kind() == PACK)
    }

    fn bytes_per_triangle(&self) -> Option<f64> {
        let triangles = self.bundle.unique_triangle_count();
        (triangles > 0).then(|| self.bundle.scene().size() as f64 / triangles as f64)
    }

    fn json(&self) -> Value {
        let part = |part: &Part| {
            let sections = part.sections().iter().map(|section| json!({ "name": section.name(), "version": section.version(), "bytes": section.size() }));
            json!({
                "kind": part.kind(),
                "key": part.key().to_string(),
                "target": target(part),
                "bytes": part.size(),
                "sections": Value::from_iter(sections),
            })
        };
        let camera = |Camera { name, eye, forward, up, .. }| {
            let eye = json::in_source(self.bundle, eye);
            json!({ "name": name, "eye": eye, "forward": forward, "up": up })
        };
        let own = json!({
            "source": self.source.to_string_lossy(),
            "path": self.path.to_string_lossy(),
            "bytes_per_triangle": self.bytes_per_triangle(),
            "sah_cost": self.scene_cost,
            "parts": Value::from_iter(self.parts().map(part)),
            "packs": Value::from_iter(self.packs().map(|pack| json!({ "key": pack.key().to_string(), "bytes": pack.size() }))),
            "meshes": Value::from_iter(self.meshes.iter().map(MeshRow::json)),
            "nodes": self.selectable.nodes_json(),
            "materials": self.selectable.materials_json(),
            "optix": self.optix.0,
            "programs": self.code.programs_json(),
            "kernels": self.code.kernels_json(),
            "cameras": Value::from_iter(self.catalog.cameras().into_iter().map(camera)),
            "warnings": self.catalog.warnings(),
        });
        json::of_bundle(self.bundle, own)
    }

    fn text(&self) -> String {
        let (bundle, mut lines) = (self.bundle, Vec::new());
        let mut tell = |subject: &str, words: String| lines.push(format!("{subject:<10} {words}"));
        tell("key", bundle.key().to_string());
        tell("file", inert(&self.path.to_string_lossy()));
        let [placed, unique] = [bundle.triangle_count(), bundle.unique_triangle_count()].map(HumanCount);
        tell("triangles", format!("{placed} placed, {unique} unique"));
        tell("instances", HumanCount(bundle.instance_count()).to_string());
        if let Some([low, high]) = json::source_bounds(bundle) {
            tell("bounds", format!("{low:.3?} to {high:.3?}"));
        }
        if bundle.origin() != [0.0; 3] {
            tell("origin", format!("{:?}", bundle.origin()));
        }
        if bundle.is_deformable() {
            tell("vertices", "a world can move them: it was baked with --deformable".into());
        }
        if bundle.has_alpha() {
            let holes = if bundle.has_holes() { "rays pass through its cut-outs, and " } else { "" };
            tell("alpha", format!("{holes}--min-alpha and --transmittance tell what is less than opaque"));
        }
        if let Some(bytes) = self.bytes_per_triangle() {
            let all = size(bundle.entry().stored_bytes());
            tell(
                "size",
                format!("{all}; the scene takes {bytes:.1} B a unique triangle, its instances included"),
            );
            if let Some(largest) = self.packs().map(Part::size).max() {
                tell("packs", format!("{}, of up to {}", self.packs().count(), size(largest)));
            }
            tell("SAH cost", format!("{:.1}", self.scene_cost));
        }
        if let Some(words) = &self.optix.1 {
            tell("OptiX", words.clone());
        }
        for (index, camera) in self.catalog.cameras().iter().enumerate() {
            tell("camera", format!("{index} {}", inert(&camera.name)));
        }
        for warning in self.catalog.warnings() {
            tell("warning", inert(warning));
        }
        self.code.describe(&mut lines);

        for part in self.parts().filter(|part| part.kind() != optix_accel::PACK) {
            let target = target(part).map(|target| format!("  for {target}")).unwrap_or_default();
            lines.push(format!("\n{:<18} {:>9}{target}", inert(part.kind()), size(part.size())));
            for section in part.sections().iter().filter(|section| section.size() > 0) {
                lines.push(format!("  {:<16} {:>9}", inert(section.name()), size(section.size() as u64)));
            }
        }
        let packs =
            Vec::from_iter(self.parts().filter(|part| part.kind() == optix_accel::PACK).map(Part::size));
        if !packs.is_empty() {
            lines.push(format!(
                "\n{:<18} {:>9}  in {}",
                optix_accel::PACK,
                size(packs.iter().sum()),
                packs.len()
            ));
        }

        meshes::describe(&self.meshes, &mut lines);
        self.selectable.describe(&mut lines);
        lines.join("\n")
    }
}

/// The machines that a target part is for.
fn target(part: &Part) -> Option<String> {
    target_of(part).map(|target| inert(&target))
}

/// The options that a bundle has for OptiX: as JSON, and in words unless they are the defaults.
#[cfg(feature = "optix")]
fn optix_options(bundle: &Bundle) -> anyhow::Result<(Value, Option<String>)> {
    use raykiln_loader::optix::Options;
    let options @ Options { ray_types, any_hit, debug, .. } = Options::of(bundle)?;
    let words = format!(
        "{}, any-hit {}{}",
        output::counted(ray_types.into(), "ray type"),
        if any_hit { "on" } else { "off" },
        if debug { ", DEBUG: validation and exceptions slow every launch" } else { "" }
    );
    let fields = json!({ "ray_types": ray_types, "any_hit": any_hit, "debug": debug });
    Ok((fields, (options != Options::default()).then_some(words)))
}

#[cfg(not(feature = "optix"))]
fn optix_options(_: &Bundle) -> anyhow::Result<(Value, Option<String>)> {
    Ok((Value::Null, None))
}
