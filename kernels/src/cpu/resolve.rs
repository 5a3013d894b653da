//! From a hit to the fields that are wanted of it. The twin of `resolve` in `cuda/batch.cuh`.

use super::collectors::Found;
use super::columns::Columns;
use super::placed::PlacedTriangle;
use super::scene::Scene;
use super::surface::{Spot, spot_in_world, spot_of};
use crate::field::{Field, FieldSet};
use crate::ids::SourceIds;
use crate::surfaces::Shaded;
use crate::world::Posed;
use crate::{Detail, Grade, Hit, Ray};

/// The body that a scene is.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    pub id: u32,
    /// `None` where the scene's space is the world's.
    pub moved: Option<&'a Posed>,
}

impl Body<'_> {
    /// A tracer's.
    pub const ONLY: Body<'static> = Body { id: 0, moved: None };
}

/// Stores at `place` the fields of a hit of the ray with this index.
#[inline(always)]
pub fn resolve(
    (scene, body): (&Scene, Body),
    (index, ray): (usize, (&Ray, &Detail)),
    found: &Found,
    columns: &mut Columns,
    place: usize,
) {
    let hit = found.hit(&scene.bvh);
    let hit = Hit { t: hit.t + ray.1.skipped, ..hit };
    columns.store(Field::Hit, place, hit);
    if columns.wanted() != FieldSet::default().with(Field::Hit) {
        let is_rounded = !ray.1.grade.has(Grade::F64) || columns.wanted().has(Field::Position);
        let spot = |triangle: PlacedTriangle| match body.moved {
            None => spot_of(ray.0, ray.1, &triangle, is_rounded),
            Some(posed) => spot_in_world(posed, ray.0, ray.1, &triangle, is_rounded),
        };
        resolve_apart((scene, body), (index, spot), (found, hit), columns, place);
    }
}

/// All of those but the hit itself. `spot` says where on its triangle it lies.
pub fn resolve_apart(
    (scene, body): (&Scene, Body),
    (index, spot): (usize, impl Fn(PlacedTriangle) -> Spot),
    (found, hit): (&Found, Hit),
    columns: &mut Columns,
    place: usize,
) {
    let wanted = columns.wanted();
    columns.store(Field::T, place, hit.t);
    columns.store(Field::U, place, hit.u);
    columns.store(Field::V, place, hit.v);
    columns.store(Field::Instance, place, hit.instance);
    columns.store(Field::Triangle, place, hit.triangle);
    let in_world = |own| body.moved.map_or(own, |posed| posed.normal_to_world(own));
    let flat = || found.triangle(&scene.bvh).map_or([0.0; 3], |it| it.scene_normal());
    if wanted.has(Field::Normal) {
        columns.store(Field::Normal, place, in_world(flat()));
    }
    if !wanted.reaches(Field::Body) {
        return;
    }
    columns.store(Field::Body, place, if hit.is_hit() { body.id } else { u32::MAX });
    columns.store(Field::Ray, place, index as u64);
    let ids = scene.ids.map_or(SourceIds::NONE, |ids| ids.of_hit(hit.instance, hit.triangle));
    columns.store(Field::Node, place, ids.node);
    columns.store(Field::Mesh, place, ids.mesh);
    columns.store(Field::Primitive, place, ids.primitive);
    columns.store(Field::PrimitiveTriangle, place, ids.primitive_triangle);
    columns.store(Field::Material, place, ids.material);
    if wanted.has(Field::Polygon) {
        columns.store(
            Field::Polygon,
            place,
            scene.ids.map_or(hit.triangle, |ids| ids.polygon(hit.instance, hit.triangle)),
        );
    }
    if wanted.reaches(Field::ShadingNormal) {
        let Shaded { normal, texcoord, color } =
            match (scene.attributes, scene.ids.and_then(|ids| ids.point(&hit))) {
                (Some(attributes), Some(point)) => attributes.at(hit.instance, point),
                _ if hit.is_hit() => Shaded::BARE,
                _ => Shaded::default(),
            };
        columns.store(
            Field::ShadingNormal,
            place,
            in_world(if normal == [0.0; 3] { flat() } else { normal }),
        );
        columns.store(Field::Texcoord, place, texcoord);
        columns.store(Field::Color, place, color);
    }
    if [Field::Position, Field::Position64, Field::Offset].iter().any(|&field| wanted.has(field)) {
        let spot = found.triangle(&scene.bvh).map_or(Spot::NONE, spot);
        columns.store(Field::Position, place, spot.position.as_vec3());
        columns.store(Field::Position64, place, spot.position);
        columns.store(Field::Offset, place, spot.offset);
    }
}
