//! The transforms of nodes and GPU instances, in `f64`.

use glam::{DAffine3, DMat4, DVec3, DVec4};
use gltf::json::accessor::Type;

use super::document::{InstanceAttributes, Node};
use super::objects::Deferred;
use super::reader::Reader;
use crate::import::fault::{At, Result, refuse};
use crate::import::warnings::Warnings;

/// Rounding a unit quaternion to bytes changes its length by up to 1/127.
const UNIT_TOLERANCE: f64 = 1.0 / 127.0;

/// Translation, rotation and scale, any of which may be absent.
pub struct Trs {
    translation: Option<[f64; 3]>,
    rotation: Option<[f64; 4]>,
    scale: Option<[f64; 3]>,
}

impl Trs {
    fn of(node: &Node, index: usize) -> Result<Trs> {
        Ok(Trs {
            translation: property(&node.translation, index, "translation")?,
            rotation: property(&node.rotation, index, "rotation")?,
            scale: property(&node.scale, index, "scale")?,
        })
    }

    fn has_non_unit_rotation(&self) -> bool {
        self.rotation.is_some_and(|rotation| (DVec4::from(rotation).length() - 1.0).abs() > UNIT_TOLERANCE)
    }

    /// Uses the formula for unit quaternions on any, as three.js does. glam's may assert the length.
    fn to_affine(&self) -> DAffine3 {
        let [x, y, z, w] = self.rotation.unwrap_or([0.0, 0.0, 0.0, 1.0]);
        let axis = DVec3::new(x, y, z);
        let rotate = |v: DVec3| v + 2.0 * (w * axis.cross(v) + axis.cross(axis.cross(v)));
        let scale = self.scale.unwrap_or([1.0; 3]);
        let [x, y, z] = [0, 1, 2].map(|index| rotate(DVec3::AXES[index]) * scale[index]);
        DAffine3::from_cols(x, y, z, self.translation.unwrap_or_default().into())
    }
}

fn property<T: Copy>(value: &Option<Box<Deferred<T>>>, node: usize, name: &str) -> Result<Option<T>> {
    value.as_ref().map(|value| value.get(format_args!("nodes[{node}].{name}")).copied()).transpose()
}

/// From the space of the node at `index` to its parent's. As in viewers, a matrix wins over the other properties.
pub fn local(node: &Node, index: usize) -> Result<DAffine3> {
    match property(&node.matrix, index, "matrix")? {
        Some(matrix) => Ok(from_columns(&matrix)),
        None => Ok(Trs::of(node, index)?.to_affine()),
    }
}

pub fn has_non_unit_rotation(node: &Node, index: usize) -> bool {
    node.matrix.is_none() && Trs::of(node, index).is_ok_and(|trs| trs.has_non_unit_rotation())
}

/// Drops the last row, which glTF fixes at 0, 0, 0, 1.
pub fn from_columns(matrix: &[f64; 16]) -> DAffine3 {
    DAffine3::from_mat4(DMat4::from_cols_array(matrix))
}

/// How many GPU instances a node has. Attributes of the application's own count only where there are no others.
pub fn instance_count(reader: &Reader, attributes: &InstanceAttributes) -> Result<usize> {
    let mut transforms =
        ["TRANSLATION", "ROTATION", "SCALE"].into_iter().filter_map(|name| attributes.get_key_value(name));
    let Some((first_name, &first)) = transforms.next().or(attributes.first_key_value()) else {
        return Ok(0);
    };
    let count = reader.count(first)?;
    for (name, &accessor) in transforms {
        let other = reader.count(accessor)?;
        if other != count {
            refuse!(Invalid, "{first_name} has {count} instances, and {name} has {other}");
        }
    }
    Ok(count)
}

/// From each GPU instance's space to its node's.
pub fn instances<'a>(
    reader: &'a Reader,
    attributes: &InstanceAttributes,
    warnings: &'a mut Warnings,
) -> Result<impl Iterator<Item = DAffine3> + use<'a>> {
    let read =
        |name, shape| attributes.get(name).map(|&index| reader.accessor(index, shape)).transpose().at(name);
    let count = instance_count(reader, attributes)?;
    let translations = read("TRANSLATION", Type::Vec3)?;
    let rotations = read("ROTATION", Type::Vec4)?;
    let scales = read("SCALE", Type::Vec3)?;
    Ok((0..count).map(move |index| {
        let trs = Trs {
            translation: translations.as_ref().map(|all| all.get(index)),
            rotation: rotations.as_ref().map(|all| all.get(index)),
            scale: scales.as_ref().map(|all| all.get(index)),
        };
        warnings.non_unit_rotations += usize::from(trs.has_non_unit_rotation());
        trs.to_affine()
    }))
}
