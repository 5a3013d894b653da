//! Closed balls under awkward transforms, and rays from their centres at every vertex, edge and triangle.

use glam::{DAffine3, DMat3, DVec3, Vec3};
use raykiln_loader::{Hit, Ray};

use crate::scene::{Instance, Mesh, Scene};

/// Each side of the cube that is blown up into a ball has so many squares along an edge.
const SQUARES: i32 = 6;
/// Where a triangle is aimed at. Only the last is within it, and no other.
const AIMS: [[f32; 3]; 4] = [[1.0, 0.0, 0.0], [0.5, 0.5, 0.0], [0.0, 0.5, 0.5], [0.25, 0.25, 0.5]];

pub struct Trial {
    pub scene: Scene,
    /// Each hits at `t` = 1.
    pub rays: Vec<Ray>,
}

impl Trial {
    pub fn new() -> Trial {
        let (triangles, turn) = (ball(), DMat3::from_axis_angle(DVec3::new(2.0, 3.0, 6.0) / 7.0, 1.0));
        let shear = DMat3::from_cols(DVec3::X, DVec3::new(0.7, 1.0, 0.0), DVec3::Z);
        let scale = |x, y, z| turn * DMat3::from_diagonal(DVec3::new(x, y, z));
        let shapes =
            [DMat3::IDENTITY, scale(-1.0, 1.0, 1.0), scale(3.0, 0.1, 1.0), scale(0.05, 0.05, 0.05), shear];
        let place =
            |(index, linear)| DAffine3::from_mat3_translation(linear, DVec3::X * 8.0 * f64::from(index));
        let places = Vec::from_iter((0..).zip(shapes).map(place));

        let aim = |&[a, b, c]: &[Vec3; 3]| AIMS.map(|[u, v, w]| (a * u + b * v + c * w).as_dvec3());
        let rays = places.iter().flat_map(|place| {
            let ray = |target: DVec3| {
                Ray::new(place.translation.as_vec3().into(), (place.matrix3 * target).as_vec3().into())
            };
            triangles.iter().flat_map(aim).map(ray)
        });
        let rows =
            |place: &DAffine3| [0, 1, 2].map(|axis| place.to_cols_array_2d().map(|column| column[axis]));
        let mesh = Mesh::new(
            triangles.as_flattened().iter().map(Vec3::to_array).collect(),
            (0..triangles.len() as u32)
                .map(|triangle| [0, 1, 2].map(|corner| 3 * triangle + corner))
                .collect(),
        );
        let instances = places.iter().map(|place| Instance::new(0, rows(place))).collect();
        Trial { scene: Scene::new(vec![mesh], instances), rays: rays.collect() }
    }

    /// OptiX may round otherwise, and give an edge to its other triangle.
    pub fn count_wrong(&self, hits: &[Hit], reference: &[Hit]) -> usize {
        let is_right = |(index, (own, other)): (usize, (&Hit, &Hit))| {
            let is_on_edge = index % AIMS.len() < AIMS.len() - 1;
            (own.t - 1.0).abs() < 1e-3
                && own.instance == other.instance
                && (is_on_edge || own.triangle == other.triangle)
        };
        self.rays.len() - hits.iter().zip(reference).enumerate().filter(|&pair| is_right(pair)).count()
    }
}

fn ball() -> Vec<[Vec3; 3]> {
    let squares = (0..6)
        .flat_map(|side| (0..SQUARES * SQUARES).map(move |index| (side, index / SQUARES, index % SQUARES)));
    let halves = |(side, row, column): (usize, i32, i32)| {
        let corner = |(down, across): (i32, i32)| {
            let mut point = [
                if side < 3 { SQUARES } else { -SQUARES },
                2 * (row + down) - SQUARES,
                2 * (column + across) - SQUARES,
            ];
            point.rotate_right(side % 3);
            Vec3::from(point.map(|x| x as f32)).normalize()
        };
        [[(0, 0), (1, 0), (1, 1)], [(0, 0), (1, 1), (0, 1)]].map(|half| half.map(corner))
    };
    squares.flat_map(halves).collect()
}

#[cfg(test)]
mod tests {
    use crate::Baker;
    use raykiln_loader::{Backend, Tracer};

    use super::*;

    #[test]
    fn a_wrong_distance_instance_or_triangle_is_counted() {
        let trial = Trial::new();
        let bundle = Baker::in_memory().backend(Backend::Cpu).bake_scene(&trial.scene).unwrap().bundle;
        let right = Tracer::builder()
            .backend(Backend::Cpu)
            .build(&bundle)
            .unwrap()
            .closest_hits(&trial.rays)
            .unwrap();
        let mut hits = right.clone();
        hits[2].triangle += 1;
        assert_eq!(trial.count_wrong(&hits, &right), 0);
        (hits[0].t, hits[1].instance, hits[3].triangle) = (1.01, 3, 99);
        assert_eq!(trial.count_wrong(&hits, &right), 3);
    }
}
