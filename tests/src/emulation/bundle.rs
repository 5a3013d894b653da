//! A tracer's kernels.

use std::sync::Arc;

use raykiln_cache_format::parts::scene::{GASES, Primitive};
use raykiln_cache_format::parts::tree::Bvh;
use raykiln_cache_format::parts::{MappedBvh, SceneView};
use raykiln_kernels::batch::Batch;
use raykiln_kernels::cuda::DeviceBvh;
use raykiln_kernels::cuda::world::DeviceAsset;
use raykiln_kernels::ids::{DeviceSurfaces, Ids};
use raykiln_kernels::refit::Rig;
use raykiln_kernels::sieve::{DeviceSieve, Sieve};
use raykiln_kernels::source::Ball;
use raykiln_kernels::windings::Windings;
use raykiln_kernels::world::Extent;
use raykiln_loader::{Bundle, Error, Field, Kind, RaySource};

use super::launches::{LAUNCH_RAYS, address, ask, each_point_kernel, places};
use crate::answers::Answers;
use crate::table::Table;

unsafe extern "C" {
    fn launch_on_host(tree: &DeviceAsset, batch: &Batch, is_plain: bool, places: i32);
    fn launch_warp_on_host(tree: &DeviceAsset, batch: &Batch, is_plain: bool);
    fn points_on_host(tree: &DeviceAsset, batch: &Batch, winds: bool);
}

/// A bundle for the CUDA kernels to trace on this machine.
pub struct Emulated {
    mapped: MappedBvh,
    view: SceneView,
    ids: Arc<Ids>,
    surfaces: Box<DeviceSurfaces>,
    /// It has the attributes.
    bundle: Bundle,
    /// With a copy of its rules.
    sieve: Option<(Sieve, Vec<u64>)>,
    windings: Option<Windings>,
    has_whole_warp: bool,
}

impl Emulated {
    /// Verifies the bundle.
    pub fn new(bundle: &Bundle) -> Result<Emulated, Error> {
        let (mapped, view) = (MappedBvh::verified(bundle.scene())?, SceneView::open(bundle.scene())?);
        let ids = bundle.ids()?.clone();
        let mut surfaces = Box::new(DeviceSurfaces::new(&ids, |bytes| Ok::<_, Error>(address(bytes)))?);
        let attributes = bundle
            .attributes_for(bundle.has_attributes().then_some(Field::Texcoord).into_iter().collect())?;
        surfaces.attributes = attributes.map_or([0; _], |own| own.arrays().map(address));
        let own = Emulated {
            mapped,
            ids,
            surfaces,
            bundle: bundle.clone(),
            view,
            sieve: None,
            windings: None,
            has_whole_warp: false,
        };
        Ok(if bundle.has_holes() {
            own.sifted((&vec![false; bundle.instance_count() as usize], 0.0), |_| 0)
        } else {
            own
        })
    }

    /// With all 32 lanes of a warp for the closest hit and for any, in place of one. That is far slower.
    #[must_use]
    pub fn with_whole_warp(self) -> Emulated {
        Emulated { has_whole_warp: true, ..self }
    }

    /// With a filter, as [`Sieve::new`] takes it.
    #[must_use]
    pub fn sifted(self, ignored: (&[bool], f32), rule_of: impl Fn(Option<&Primitive>) -> u8) -> Emulated {
        let sieve = Sieve::new((&self.view, &self.mapped.bvh(), self.ids.clone()), ignored, rule_of);
        let rules = bytemuck::pod_collect_to_vec(sieve.rules());
        Emulated { sieve: Some((sieve, rules)), ..self }
    }

    /// With what winding numbers need, under the filter that it has now.
    #[must_use]
    pub fn with_windings(mut self) -> Emulated {
        let (scene, sieve) = (self.bundle.scene(), self.sieve.as_ref().map(|(sieve, _)| sieve));
        let meshes = (&*scene.records(&GASES).unwrap(), self.bundle.is_deformable());
        let part = Windings::part(Windings::key(scene.key(), sieve), &self.mapped.bvh(), meshes, sieve);
        let place = address(self.windings.insert(Windings::open(&part).unwrap()).bytes());
        match &mut self.sieve {
            Some((_, rules)) => rules[Sieve::WINDINGS_OFFSET / size_of::<u64>()] = place,
            None => self.surfaces.windings = place,
        }
        self
    }

    /// Answers a query.
    pub fn ask(&self, kind: Kind, rays: RaySource, fields: &[Field]) -> Table {
        let most = if self.has_whole_warp { 1 << 20 } else { LAUNCH_RAYS };
        ask((&|kind, batch| self.launch(kind, batch), most), kind, rays, fields)
    }

    /// Answers each kind that [`Answers`] has.
    pub fn answers(&self, rays: RaySource) -> Answers {
        Answers::of_tables(|kind, fields| self.ask(kind, rays, fields))
    }

    pub(super) fn bvh(&self) -> Bvh<'_> {
        self.mapped.bvh()
    }

    pub(super) fn rig(&self) -> Rig {
        Rig::of(&self.view, &self.bvh()).unwrap().expect("it is deformable")
    }

    pub(super) fn extent(&self, origin: [f64; 3]) -> Extent {
        Extent::of(&self.mapped.bvh(), origin)
    }

    pub(super) fn asset(&self) -> DeviceAsset {
        let (bvh, ids) =
            (self.mapped.bvh(), self.surfaces.ids(address(std::slice::from_ref(&*self.surfaces))));
        let sieve = DeviceSieve { rules: self.sieve.as_ref().map_or(0, |(_, rules)| address(rules)), ids };
        DeviceAsset { bvh: DeviceBvh::new(bvh.arrays().map(address), bvh.arrays()), sieve }
    }

    fn launch(&self, kind: Kind, mut batch: Batch) {
        batch.ball = Ball::around(self.mapped.bvh().ias);
        let is_plain = if places(kind) < 0 { batch.is_plain() } else { batch.source.is_plain() };
        // SAFETY: the tree is sound, and the batch's arrays have room for its rays, which no other launch has.
        unsafe {
            match places(kind) {
                _ if kind.is_of_points() => {
                    each_point_kernel(kind, batch, |batch, winds| {
                        points_on_host(&self.asset(), &batch, winds)
                    });
                }
                ..0 if self.has_whole_warp => launch_warp_on_host(&self.asset(), &batch, is_plain),
                places => launch_on_host(&self.asset(), &batch, is_plain, places),
            }
        }
    }
}
