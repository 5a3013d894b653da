//! Rays from random points of a scene's surface.

use fastrand::Rng;
use glam::{DMat3, DVec3, Vec3};
use raykiln_loader::{Bundle, Error, Ray, Triangles};
use rayon::prelude::*;

use crate::scene::Instance;

/// How far a ray starts from the surface, for the size of the coordinates there.
const NUDGE: f64 = 1e-5;
/// Ends the search for a point where nearly all of the surface is scaled away.
const MAX_TRIES: usize = 10_000;

/// Picks indices in proportion to their weights.
struct Lottery {
    running_totals: Vec<f64>,
}

impl Lottery {
    fn new(weights: impl Iterator<Item = f64>) -> Lottery {
        let add = |total: &mut f64, weight: f64| {
            *total += if weight.is_finite() { weight } else { 0.0 };
            Some(*total)
        };
        Lottery { running_totals: weights.scan(0.0, add).collect() }
    }

    fn total(&self) -> f64 {
        self.running_totals.last().copied().unwrap_or(0.0)
    }

    fn draw(&self, random: &mut Rng) -> Option<usize> {
        let ticket = random.f64() * self.total();
        Some(self.running_totals.partition_point(|&total| total <= ticket))
            .filter(|&index| index < self.running_totals.len())
    }
}

fn corners(mesh: &Triangles, triangle: usize) -> [DVec3; 3] {
    mesh.indices[triangle].map(|index| Vec3::from(mesh.vertices[index as usize]).as_dvec3())
}

fn area_vector([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// No area grows by more than this.
fn greatest_growth(DMat3 { x_axis: x, y_axis: y, z_axis: z }: DMat3) -> f64 {
    (y.cross(z).length_squared() + z.cross(x).length_squared() + x.cross(y).length_squared()).sqrt()
}

/// Points are even by area. Instances are drawn by the most area that they could have, and a point is kept by
/// how much of that its triangle really has.
pub fn surface_rays(bundle: &Bundle, count: usize) -> Result<Vec<Ray>, Error> {
    let (meshes, catalog) = (bundle.mesh_triangles()?, bundle.catalog()?);
    let by_area = |mesh: &Triangles| {
        Lottery::new((0..mesh.indices.len()).map(|triangle| area_vector(corners(mesh, triangle)).length()))
    };
    let triangles: Vec<Lottery> = meshes.par_iter().map(|mesh| by_area(mesh)).collect();
    let placed = (0..).map_while(|index| catalog.instance(index));
    let instances = Vec::from_iter(placed.map(|it| Instance::new(it.mesh, it.transform)));
    let most_area =
        |it: &Instance| triangles[it.mesh as usize].total() * greatest_growth(it.transform.matrix3);
    let lottery = Lottery::new(instances.iter().map(most_area));

    let ray = |seed: usize| {
        let mut random = Rng::with_seed(seed as u64);
        for _ in 0..MAX_TRIES {
            let Instance { mesh, transform, .. } = instances[lottery.draw(&mut random)?];
            let own = corners(&meshes[mesh as usize], triangles[mesh as usize].draw(&mut random)?);
            let placed = own.map(|corner| transform.transform_point3(corner));
            if random.f64() * greatest_growth(transform.matrix3) * area_vector(own).length()
                < area_vector(placed).length()
            {
                return Some(leaving(placed, &mut random));
            }
        }
        None
    };
    Ok((0..count).into_par_iter().filter_map(ray).collect())
}

fn leaving(triangle @ [a, b, c]: [DVec3; 3], random: &mut Rng) -> Ray {
    let point = a.lerp(b.lerp(c, random.f64()), random.f64().sqrt());
    let (height, angle) = (2.0 * random.f64() - 1.0, std::f64::consts::TAU * random.f64());
    let radius = (1.0 - height * height).sqrt();
    let direction = DVec3::new(radius * angle.cos(), height, radius * angle.sin());
    let normal = area_vector(triangle).normalize();
    let nudge = NUDGE * a.abs().max(b.abs()).max(c.abs()).max_element();
    Ray::new(
        (point + normal * nudge.copysign(normal.dot(direction))).as_vec3().into(),
        direction.as_vec3().into(),
    )
}
