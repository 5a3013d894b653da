//! Where the baked scene may differ from what the user expects.

use std::collections::BTreeSet;

use super::fault::quoted;

/// Counts, gathered during an import. A mesh counts once for each pose, however often it is placed.
#[derive(Default)]
pub struct Warnings {
    pub ignored_extensions: BTreeSet<String>,
    pub point_primitives: usize,
    pub line_primitives: usize,
    pub primitives_without_positions: usize,
    pub blank_primitives: usize,
    pub unfinished_lists: usize,
    pub unfinished_faces: usize,
    pub unknown_statements: usize,
    pub non_finite_triangles: usize,
    pub non_unit_rotations: usize,
    pub unusable_cameras: usize,
    /// The step between `f32` values across a scene that is too far from the origin.
    pub coarse_step: Option<f32>,
    /// Where the scene has no triangles: how many scenes the file has.
    pub empty_among_scenes: Option<usize>,
}

impl Warnings {
    pub fn into_messages(self) -> Vec<String> {
        let ignored = |name: &String| {
            format!("extension {} is ignored, so the geometry may differ from a viewer's", quoted(name))
        };
        let mut messages: Vec<_> = self.ignored_extensions.iter().map(ignored).collect();

        let counts = [
            (self.point_primitives, "primitive", "of points skipped: rays hit only triangles"),
            (self.line_primitives, "primitive", "of lines skipped: rays hit only triangles"),
            (self.primitives_without_positions, "primitive", "with no POSITION skipped"),
            (self.blank_primitives, "primitive", "with no data for POSITION, which is then all zeros"),
            (self.unfinished_lists, "triangle list", "with indices left over after the last whole triangle"),
            (self.unfinished_faces, "face", "with fewer than three corners skipped"),
            (self.unknown_statements, "statement", "of an unknown kind skipped"),
            (self.non_finite_triangles, "non-finite triangle", "will never be hit"),
            (self.non_unit_rotations, "non-unit rotation", "used as written, which also scales and shears"),
            (self.unusable_cameras, "camera", "with no usable projection or direction skipped"),
        ];
        for (count, thing, consequence) in counts.into_iter().filter(|&(count, ..)| count > 0) {
            messages.push(format!("{count} {thing}{} {consequence}", if count == 1 { "" } else { "s" }));
        }

        messages.extend(self.coarse_step.map(|step| {
            format!(
                "the scene is far from the origin, where f32 rays move in steps of {step:?}; trace f64 rays, or \
                 bake it with `--origin center`"
            )
        }));
        messages.extend(self.empty_among_scenes.map(|count| {
            let hint = match count {
                0 => "; the file defines no scenes".into(),
                1 => String::new(),
                _ => format!("; `--scene` chooses among the file's {count} scenes"),
            };
            format!("the scene has no triangles, so every ray will miss{hint}")
        }));
        messages
    }
}
