//! A baked scene, mapped.

use std::fmt;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::Path;
use std::sync::Arc;

use raykiln_cache_format::parts::program::Compiled;
use raykiln_cache_format::parts::scene::{self, Summary};
use raykiln_cache_format::parts::signature::Program;
use raykiln_cache_format::parts::surfaces::{Links, linked};
use raykiln_cache_format::parts::{SceneView, Triangles, packs};
use raykiln_cache_format::{Entry, Error as FileError, Fault, Key, Part};
use raykiln_kernels::field::{Field, FieldSet, Needs};
use raykiln_kernels::ids::Ids;
use raykiln_kernels::surfaces::Attributes;

use super::catalog::Catalog;
use super::watch::Watch;
use crate::Error;
use crate::lazy::Lazy;

/// A baked scene. Clones share one mapping.
///
/// Deleting its files, or renaming others over them as raykiln does, leaves it as it is. Once one is written over
/// in place, every call that can fail does so, with [`Fault::ChangedInUse`].
#[derive(Clone)]
pub struct Bundle(Arc<Contents>);

struct Contents {
    entry: Entry,
    scene: Part,
    summary: Summary,
    watch: Watch,
    links: Links,
    ids: Lazy<Arc<Ids>>,
    attributes: Lazy<Attributes>,
}

impl Bundle {
    /// Maps an exported `.rkb` file or a cache's entry. It reads none of the scene's arrays.
    /// For an entry, it counts as a use, which puts off its eviction.
    pub fn open(path: impl AsRef<Path>) -> Result<Bundle, Error> {
        Bundle::of_entry(Entry::open_for_use(path.as_ref())?, path.as_ref())
    }

    /// The same, but it counts as no use.
    pub fn peek(path: &Path) -> Result<Bundle, Error> {
        Bundle::of_entry(Entry::open(path)?, path)
    }

    fn of_entry(entry: Entry, path: &Path) -> Result<Bundle, Error> {
        let unusable = |fault| FileError::Unusable { path: path.to_owned(), fault };
        let scene = entry.portable_part(scene::SCENE).cloned();
        let scene = scene.ok_or_else(|| unusable(Fault::Malformed("it has no scene".into())))?;
        Bundle::assemble(entry, scene)
    }

    /// A bundle of parts that need be in no file.
    pub fn from_parts(scene: Part, others: &[Part], targets: Vec<Part>) -> Result<Bundle, Error> {
        let portable = [&scene].into_iter().chain(others).cloned().collect();
        Bundle::assemble(Entry { targets, ..Entry::new(portable) }, scene)
    }

    fn assemble(entry: Entry, scene: Part) -> Result<Bundle, Error> {
        let scene = packs::join(&scene, &entry.portable)?;
        let (summary, watch) = (scene.record(&scene::SUMMARY)?, Watch::of(&scene, &entry));
        let links = Links::of(&scene)?;
        links.keys().try_for_each(|key| linked(&scene, key, &entry.portable).map(drop))?;
        let (ids, attributes) = Default::default();
        Ok(Bundle(Arc::new(Contents { entry, scene, summary, watch, links, ids, attributes })))
    }

    /// Its name in a cache.
    pub fn key(&self) -> Key {
        self.0.entry.key
    }

    /// How many triangles it places, degenerate ones counted.
    pub fn triangle_count(&self) -> u64 {
        self.0.summary.triangles
    }

    /// How many triangles it stores: each distinct mesh counts once.
    pub fn unique_triangle_count(&self) -> u64 {
        self.0.summary.unique_triangles
    }

    /// How many placements of meshes it has.
    pub fn instance_count(&self) -> u64 {
        self.0.summary.instances
    }

    /// The point of the source that is zero for rays, hits and bounds.
    pub fn origin(&self) -> [f64; 3] {
        self.0.summary.origin
    }

    /// The low and high corner of a box around its triangles, less the origin. `None` if it has none.
    pub fn bounds(&self) -> Option<[[f64; 3]; 2]> {
        let [low, high] = self.0.summary.bounds;
        (low[0] <= high[0]).then_some([low, high])
    }

    /// Verifies and opens what it remembers of its source: ids, names, transforms and cameras.
    pub fn catalog(&self) -> Result<Catalog, Error> {
        self.while_unchanged(|| Ok(Catalog(SceneView::open(self.scene())?)))
    }

    /// The tables that fields and filters read, as `raykiln-kernels` has them.
    pub fn ids(&self) -> Result<&Arc<Ids>, Error> {
        self.0.ids.get_or_make(|| {
            let alpha = self.0.links.alpha.map(|link| self.linked(link.key)).transpose()?;
            Ok(Arc::new(Ids::of(&SceneView::open(self.scene())?, alpha)?))
        })
    }

    /// What these fields need of its attributes, if anything. Only then are those read.
    pub fn attributes_for(&self, fields: FieldSet) -> Result<Option<&Attributes>, Error> {
        let fault = match self.0.links.attributes {
            _ if !fields.needs(Needs::Attributes) => return Ok(None),
            None => {
                "the bundle has no shading normals, texture coordinates or colours; bake it with --attributes"
            }
            Some(link) if link.has_colors == 0 && fields.has(Field::Color) => {
                "the bundle has no colours, as --opaque read none of their images; bake it without that"
            }
            Some(link) => {
                let open = || Ok(Attributes::open(&SceneView::open(self.scene())?, self.linked(link.key)?)?);
                return self.0.attributes.get_or_make(open).map(Some);
            }
        };
        Err(Error::BadQuery(fault.into()))
    }

    /// Fields that need all of the tables that it stores.
    pub(crate) fn fields_to_prepare(&self) -> FieldSet {
        FieldSet::default().with(if self.has_attributes() { Field::Texcoord } else { Field::Node })
    }

    fn linked(&self, key: Key) -> Result<&Part, FileError> {
        linked(self.scene(), key, &self.entry().portable)
    }

    /// Whether any surface is less than opaque.
    pub fn has_alpha(&self) -> bool {
        self.0.links.alpha.is_some()
    }

    /// Whether any has a hole, which every ray passes through.
    pub fn has_holes(&self) -> bool {
        self.0.links.alpha.is_some_and(|link| link.has_holes != 0)
    }

    /// Whether it was baked with what the fields [`ShadingNormal`](Field::ShadingNormal), [`Texcoord`](Field::Texcoord) and
    /// [`Color`](Field::Color) need.
    pub fn has_attributes(&self) -> bool {
        self.0.links.attributes.is_some()
    }

    /// The exact triangles of each mesh, in the source's order.
    pub fn mesh_triangles(&self) -> Result<Vec<Arc<Triangles>>, Error> {
        self.while_unchanged(|| Ok(SceneView::open(self.scene())?.mesh_triangles()?))
    }

    /// Whether a world can [give it new vertices](crate::World::set_vertices).
    pub fn is_deformable(&self) -> bool {
        self.scene().has(&scene::SOURCE_PAIRS)
    }

    /// A deformable bundle's vertices at rest, as its source has them: one mesh's after another, each in its own space.
    pub fn vertices(&self) -> Result<Vec<[f64; 3]>, Error> {
        self.while_unchanged(|| {
            let Some(source) = SceneView::open(self.scene())?.deformable()? else {
                return Err(Error::BadQuery(
                    "only a bundle that was baked as deformable keeps its vertices".into(),
                ));
            };
            let mut all = vec![[0.0; 3]; source.vertex_count];
            for (index, vertex) in self.scene().records(&scene::VERTICES)?.iter().enumerate() {
                let (run, in_source) = source.source_of(index);
                all[in_source] = [0, 1, 2].map(|axis| f64::from(vertex.position[axis]) + run.anchor[axis]);
            }
            Ok(all)
        })
    }

    /// The programs that it was baked with.
    pub fn programs(&self) -> Result<Vec<Program>, Error> {
        Ok(Compiled::all_in(self.entry())?.into_iter().flat_map(|compiled| compiled.programs).collect())
    }

    /// Fails if its file has been written over since it was opened. Batch queries ask this themselves; single
    /// rays and a [`Catalog`] do not, as it costs a `stat`.
    pub fn check_unchanged(&self) -> Result<(), Error> {
        Ok(self.0.watch.check_all()?)
    }

    /// The same, at a cost that suits every query.
    pub(crate) fn glance(&self) -> Result<(), Error> {
        Ok(self.0.watch.check()?)
    }

    /// The result of `work`, which reads the scene, unless that has changed before or during it.
    pub(crate) fn while_unchanged<T>(&self, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
        self.glance()?;
        // Another scene's bytes may lead a walk out of its arrays.
        let result = catch_unwind(AssertUnwindSafe(work));
        if matches!(result, Ok(Ok(_))) { self.glance() } else { self.check_unchanged() }?;
        result.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// Writes it as one self-contained `.rkb` file, and returns that file's length. It replaces nothing but a bundle,
    /// and leaves alone one that would not change.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<u64, Error> {
        Ok(self.entry().export(path.as_ref())?)
    }

    /// All of its parts, as `raykiln-cache-format` reads them.
    pub fn entry(&self) -> &Entry {
        &self.0.entry
    }

    /// Its scene part, joined with the layout and the packs.
    pub fn scene(&self) -> &Part {
        &self.0.scene
    }
}

impl AsRef<Entry> for Bundle {
    fn as_ref(&self) -> &Entry {
        self.entry()
    }
}

impl fmt::Debug for Bundle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bundle").field("key", &self.key()).finish_non_exhaustive()
    }
}
