//! Where sensors and bodies are, and which way they face. The twin of `cuda/poses.cuh`.

use bytemuck::Pod;
use glam::DVec3;

use super::series::Series;
use crate::vec3::two_to;

/// How far the last row of a 4×4 matrix may be from 0, 0, 0, 1: a few roundings of an inversion in `f32`.
const LAST_ROW_SLACK: f64 = two_to(-16) as f64;

/// How the numbers of a pose are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PoseForm {
    /// Three rows of four, each with its part of the translation last.
    Rows3x4,
    /// The same, and a row of 0, 0, 0, 1. With any other, as in a transposed matrix, the pose is broken.
    Rows4x4,
    /// A position, and a quaternion `x, y, z, w` of any length but zero.
    ScalarLast,
    /// A position, and a quaternion `w, x, y, z`, as in MuJoCo and Isaac.
    ScalarFirst,
}

impl PoseForm {
    /// How many numbers a pose has.
    pub const fn numbers(self) -> usize {
        match self {
            PoseForm::Rows3x4 => 12,
            PoseForm::Rows4x4 => 16,
            PoseForm::ScalarLast | PoseForm::ScalarFirst => 7,
        }
    }
}

/// A [`Series`] of poses. A slice of rows, or of seven numbers with the scalar last, turns into one.
#[derive(Clone, Copy, Debug)]
pub struct Poses<Memory> {
    /// Their numbers.
    pub series: Series<Memory>,
    /// What those mean.
    pub form: PoseForm,
}

/// Any pose, as a matrix. That of a broken one is not finite.
#[derive(Clone, Copy)]
pub(crate) struct Pose {
    pub rows: [DVec3; 3],
    pub translation: DVec3,
}

impl Pose {
    #[inline]
    pub fn vector(&self, vector: DVec3) -> DVec3 {
        self.rows.map(|row| row.dot(vector)).into()
    }

    #[inline]
    pub fn point(&self, point: DVec3) -> DVec3 {
        self.vector(point) + self.translation
    }

    #[inline]
    fn of_rows(numbers: &[f64]) -> Pose {
        let rows = [0, 4, 8].map(|first| DVec3::from_slice(&numbers[first..]));
        Pose { rows, translation: DVec3::new(numbers[3], numbers[7], numbers[11]) }
    }

    #[inline]
    fn of_quaternion(translation: DVec3, [x, y, z, w]: [f64; 4]) -> Pose {
        let twice = 2.0 / (x * x + y * y + z * z + w * w);
        let rows = [
            DVec3::new(1.0 - (y * y + z * z) * twice, (x * y - z * w) * twice, (x * z + y * w) * twice),
            DVec3::new((x * y + z * w) * twice, 1.0 - (x * x + z * z) * twice, (y * z - x * w) * twice),
            DVec3::new((x * z - y * w) * twice, (y * z + x * w) * twice, 1.0 - (x * x + y * y) * twice),
        ];
        Pose { rows, translation }
    }
}

impl Poses<&[u8]> {
    /// The only one as a matrix, which is not finite where it is broken.
    pub fn only(&self) -> Result<[[f64; 4]; 3], String> {
        let poses = Poses { series: self.series.repeat(1), ..*self };
        match (poses.series.count, poses.series.fault(self.form.numbers() * poses.series.number_bytes())) {
            (1, None) => {
                let Pose { rows, translation } = poses.at(0);
                Ok([0, 1, 2].map(|axis| rows[axis].extend(translation[axis]).into()))
            }
            (1, Some(fault)) => Err(format!("the pose's numbers {fault}")),
            (count, _) => Err(format!("one pose is wanted, and these are {count}")),
        }
    }

    /// The one that the ray or the body with this index takes.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> Pose {
        match self.form {
            PoseForm::Rows3x4 => Pose::of_rows(&self.series.of_ray::<12>(index)),
            PoseForm::Rows4x4 => {
                let [rows @ .., x, y, z, w] = self.series.of_ray::<16>(index);
                let is_affine = x.abs() + y.abs() + z.abs() + (w - 1.0).abs() <= LAST_ROW_SLACK;
                let pose = Pose::of_rows(&rows);
                if is_affine { pose } else { Pose { translation: DVec3::NAN, ..pose } }
            }
            PoseForm::ScalarLast | PoseForm::ScalarFirst => {
                let [x, y, z, a, b, c, d] = self.series.of_ray(index);
                let turn = if self.form == PoseForm::ScalarLast { [a, b, c, d] } else { [b, c, d, a] };
                Pose::of_quaternion(DVec3::new(x, y, z), turn)
            }
        }
    }
}

fn packed<T: Pod>(poses: &[T], form: PoseForm) -> Poses<&[u8]> {
    let is_wide = size_of::<T>() == form.numbers() * size_of::<f64>();
    Poses { series: Series { is_wide, ..Series::packed(poses) }, form }
}

macro_rules! from_slices {
    ($($form:ident: $($pose:ty),*;)*) => {$($(
        impl<'a> From<&'a [$pose]> for Poses<&'a [u8]> {
            fn from(poses: &'a [$pose]) -> Self {
                packed(poses, PoseForm::$form)
            }
        }

        impl<'a> From<&'a Vec<$pose>> for Poses<&'a [u8]> {
            fn from(poses: &'a Vec<$pose>) -> Self {
                packed(poses, PoseForm::$form)
            }
        }

        impl<'a, const N: usize> From<&'a [$pose; N]> for Poses<&'a [u8]> {
            fn from(poses: &'a [$pose; N]) -> Self {
                packed(poses, PoseForm::$form)
            }
        }
    )*)*};
}

from_slices! {
    Rows3x4: [[f32; 4]; 3], [[f64; 4]; 3];
    Rows4x4: [[f32; 4]; 4], [[f64; 4]; 4];
    ScalarLast: [f32; 7], [f64; 7];
}
