//! Eight floats in a register of AVX2.

use std::arch::x86_64::*;
use std::ops::{Add, Div, Mul, Neg, Sub};

use bytemuck::cast;

use crate::cpu::eight::Eight;

/// Only [`Avx2`](super::Avx2) makes one, so it is the same proof.
#[derive(Clone, Copy)]
pub struct Vector(pub(super) __m256);

/// A method that is one expression of AVX2's intrinsics.
macro_rules! method {
    ($name:ident($self:ident $(, $argument:ident)*) -> $Result:ty = $body:expr) => {
        #[inline(always)]
        fn $name($self $(, $argument: Self)*) -> $Result {
            // SAFETY: `self` proves that the processor has AVX2 and FMA.
            unsafe { $body }
        }
    };
}

macro_rules! operators {
    ($($Operator:ident $name:ident $intrinsic:ident)*) => {$(
        impl $Operator for Vector {
            type Output = Self;
            method!($name(self, other) -> Self = Vector($intrinsic(self.0, other.0)));
        }
    )*};
}
operators!(Add add _mm256_add_ps Sub sub _mm256_sub_ps Mul mul _mm256_mul_ps Div div _mm256_div_ps);

impl Neg for Vector {
    type Output = Self;
    method!(neg(self) -> Self = Vector(_mm256_xor_ps(self.0, _mm256_set1_ps(-0.0))));
}

impl Eight for Vector {
    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        cast(self.0)
    }

    method!(mul_add(self, factor, addend) -> Self = Vector(_mm256_fmadd_ps(self.0, factor.0, addend.0)));
    method!(abs(self) -> Self = Vector(_mm256_andnot_ps(_mm256_set1_ps(-0.0), self.0)));
    method!(min(self, other) -> Self = Vector(_mm256_min_ps(self.0, other.0)));
    method!(max(self, other) -> Self = Vector(_mm256_max_ps(self.0, other.0)));
    method!(rough_min(self, other) -> Self = Vector(cast(_mm256_min_epi32(cast(self.0), cast(other.0)))));
    method!(rough_max(self, other) -> Self = Vector(cast(_mm256_max_epi32(cast(self.0), cast(other.0)))));
    method!(least(self) -> f32 = {
        let four = _mm_min_ps(_mm256_castps256_ps128(self.0), _mm256_extractf128_ps::<1>(self.0));
        let two = _mm_min_ps(four, _mm_movehl_ps(four, four));
        _mm_cvtss_f32(_mm_min_ss(two, _mm_movehdup_ps(two)))
    });
    method!(lt(self, other) -> u8 = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LT_OQ>(self.0, other.0)) as u8);
    method!(le(self, other) -> u8 = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(self.0, other.0)) as u8);
    method!(at_least(self, other) -> Self = Vector(_mm256_cmp_ps::<_CMP_GE_OQ>(self.0, other.0)));
    method!(select(self, first, second) -> Self = Vector(_mm256_blendv_ps(second.0, first.0, self.0)));
}
