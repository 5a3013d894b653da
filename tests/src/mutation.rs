//! Bundles that are wrong in any way, for the mutation test and the fuzzer.
//!
//! Hashes refuse nearly every changed byte. So most changes are made before the hashing, as a faulty writer's are.

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use glam::DAffine3;
use raykiln_baker::scene::Primitive;
use raykiln_cache_format::{Entry, Part, Section, SectionFormat};
use raykiln_loader::{Backend, Bundle, Cull, Error, Field, Ray, Tracer};

use crate::reference::Reference;
use crate::scenes::{aimed_rays, instance, jumble};
use crate::{Answers, Emulated, bake};

/// The bytes of one change: which section, what to do, where, and a word to write.
pub const CHANGE_BYTES: usize = 8;

static ORIGINAL: LazyLock<(Bundle, Vec<Ray>)> = LazyLock::new(|| {
    let mut random = Rng::with_seed(8);
    let mut scene = jumble(&mut random);
    let mut flat = instance(0, DAffine3::from_scale([1.0, 0.0, 1.0].into()));
    flat.source_node = Some(3);
    scene.instances.push(flat);
    scene.meshes[0].primitives.push(Primitive::new(0, 0, None));
    scene.node_names.insert(3, "flat".into());
    scene.warnings.push("a warning".into());
    (bake(&scene, Backend::Cpu), aimed_rays(&mut random, &Reference::new(&scene), 24))
});

/// Writes a bundle with these changes to `path`, and uses it in every way that needs no GPU.
pub fn use_changed_bundle(changes: &[u8], path: &Path) -> Result<(), Error> {
    let (original, rays) = &*ORIGINAL;
    let (changes, _) = changes.as_chunks::<CHANGE_BYTES>();
    let sections = original.scene().sections();
    // One more than there are sections: the last stands for the finished file.
    let apply = |target: usize, bytes: &mut Vec<u8>| {
        let own = changes.iter().filter(|change| usize::from(change[0]) % (sections.len() + 1) == target);
        own.for_each(|change| change_bytes(bytes, change));
    };
    let rewrite = |(index, section): (usize, &'static Section)| {
        let mut bytes = section.verified().unwrap().to_vec();
        apply(index, &mut bytes);
        let format = if section.is_optional() { SectionFormat::optional } else { SectionFormat::required };
        Section::new(&format(section.name(), section.version()), bytes)
    };
    let sections_changed = sections.iter().enumerate().map(rewrite).collect();
    Entry::new(vec![Part::new(original.scene().kind(), original.scene().key(), sections_changed)])
        .export(path)?;
    let mut file = std::fs::read(path).unwrap();
    apply(sections.len(), &mut file);
    std::fs::write(path, file).unwrap();
    use_bundle(&Bundle::open(path)?, rays)
}

fn change_bytes(bytes: &mut Vec<u8>, &[_, action, low, high, ref word @ ..]: &[u8; CHANGE_BYTES]) {
    let place = usize::from(u16::from_le_bytes([low, high])) % (bytes.len() / 4 + 1);
    let (words, _) = bytes.as_chunks_mut::<4>();
    match (action % 8, words.get_mut(place)) {
        (0, _) => bytes.truncate(4 * place),
        (1, _) | (_, None) => bytes.extend(word.repeat(usize::from(low % 32))),
        (2, Some(old)) => *old = *word,
        (3, Some(old)) => {
            *old = [u32::MAX, 1 << 31, 0, f32::INFINITY.to_bits()][usize::from(word[0] % 4)].to_le_bytes()
        }
        (4, Some(old)) => old[usize::from(word[0] % 4)] ^= 1 << (word[1] % 8),
        (_, Some(old)) => {
            *old = u32::from_le_bytes(*old).wrapping_add_signed(i32::from(word[0] as i8 / 16)).to_le_bytes()
        }
    }
}

fn use_bundle(bundle: &Bundle, rays: &[Ray]) -> Result<(), Error> {
    let (meshes, plan) =
        (bundle.mesh_triangles().map(drop), crate::OptixPlan::of(bundle).map(drop).map_err(Error::from));
    let tracer = Tracer::builder().backend(Backend::Cpu).build(bundle)?;
    let answers = Answers::of(&tracer, rays);
    let (kernels, catalog) = (Emulated::new(bundle)?, bundle.catalog()?);
    kernels.answers(rays.into());
    let filtered = tracer.filtered(&tracer.filter().cull(Cull::Back).build()?)?;
    filtered.all_hits(rays, &[Field::Material, Field::Position])?;
    for hit in &answers.hits {
        let mesh = catalog.instance(hit.instance).and_then(|instance| catalog.mesh(instance.mesh));
        std::hint::black_box((mesh, catalog.gltf_ids(hit)));
    }
    std::hint::black_box((catalog.cameras(), catalog.warnings(), bundle.bounds()));
    meshes.and(plan)
}
