//! Where sensors and bodies are.

use raykiln_loader::{PoseForm, Poses};

use crate::series::{Memory, RaykilnSeries};
use crate::status::Failure;

/// How the numbers of a pose are laid out.
#[repr(u32)]
#[derive(Clone, Copy)]
pub enum RaykilnPoseForm {
    /// Three rows of four, each with its part of the translation last.
    Rows3x4 = 0,
    /// The same, and a row of 0, 0, 0, 1. With any other, as in a transposed matrix, the pose is broken.
    Rows4x4 = 1,
    /// A position, and a quaternion `x, y, z, w`.
    ScalarLast = 2,
    /// A position, and a quaternion `w, x, y, z`.
    ScalarFirst = 3,
}

const FORMS: [(RaykilnPoseForm, PoseForm); 4] = [
    (RaykilnPoseForm::Rows3x4, PoseForm::Rows3x4),
    (RaykilnPoseForm::Rows4x4, PoseForm::Rows4x4),
    (RaykilnPoseForm::ScalarLast, PoseForm::ScalarLast),
    (RaykilnPoseForm::ScalarFirst, PoseForm::ScalarFirst),
];

impl RaykilnSeries {
    /// As poses of a `RaykilnPoseForm`, for this many rays or bodies.
    ///
    /// # Safety
    /// As for [`RaykilnSeries::read`].
    pub unsafe fn poses<M: Memory>(
        &self,
        form: usize,
        count: usize,
        name: &str,
    ) -> Result<Poses<M>, Failure> {
        let Some(&(_, form)) = FORMS.iter().find(|(id, _)| *id as usize == form) else {
            return Err(Failure::argument(format!("there is no form of pose {form}")));
        };
        // SAFETY: as the caller promised.
        Ok(Poses { series: unsafe { self.read(count, form.numbers(), name) }?, form })
    }
}
