//! Eight floats side by side, each of which rounds as a lone one does.

use std::array::from_fn;
use std::ops::{Add, Div, Mul, Neg, Sub};

/// Comparisons give a bit for each lane, which is clear for a NaN.
pub trait Eight:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self> + Neg<Output = Self>
{
    fn to_array(self) -> [f32; 8];
    fn mul_add(self, factor: Self, addend: Self) -> Self;
    fn abs(self) -> Self;
    /// This and `max` give `other` where either is a NaN.
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    /// As `min` and `max` unless both are negative, which gives either. They compare the bits as integers, which leaves the
    /// floating-point units free.
    fn rough_min(self, other: Self) -> Self;
    fn rough_max(self, other: Self) -> Self;
    /// Of its lanes.
    fn least(self) -> f32;
    fn lt(self, other: Self) -> u8;
    fn le(self, other: Self) -> u8;
    /// A mask, for `select`, of the lanes where `self >= other`.
    fn at_least(self, other: Self) -> Self;
    /// `first` in the lanes that have a sign, as those of a mask do, and `second` in the others.
    fn select(self, first: Self, second: Self) -> Self;
}

/// The lanes whose bits are set, from the lowest.
#[inline(always)]
pub fn each(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (bits != 0).then_some((bits.trailing_zeros() % u32::BITS) as usize)?;
        bits &= bits - 1;
        Some(bit)
    })
}

/// What the compiler makes of plain loops.
#[derive(Clone, Copy)]
pub struct PortableEight(pub [f32; 8]);

impl PortableEight {
    #[inline(always)]
    fn each(lane: impl Fn(usize) -> f32) -> Self {
        PortableEight(from_fn(lane))
    }
}

macro_rules! operators {
    ($($Operator:ident $name:ident)*) => {$(
        impl $Operator for PortableEight {
            type Output = Self;

            #[inline(always)]
            fn $name(self, other: Self) -> Self {
                Self::each(|lane| self.0[lane].$name(other.0[lane]))
            }
        }
    )*};
}
operators!(Add add Sub sub Mul mul Div div);

impl Neg for PortableEight {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        Self::each(|lane| -self.0[lane])
    }
}

impl Eight for PortableEight {
    #[inline(always)]
    fn to_array(self) -> [f32; 8] {
        self.0
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, addend: Self) -> Self {
        Self::each(|lane| self.0[lane].mul_add(factor.0[lane], addend.0[lane]))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self::each(|lane| self.0[lane].abs())
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self::each(|lane| if self.0[lane] < other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self::each(|lane| if self.0[lane] > other.0[lane] { self.0[lane] } else { other.0[lane] })
    }

    #[inline(always)]
    fn rough_min(self, other: Self) -> Self {
        self.min(other)
    }

    #[inline(always)]
    fn rough_max(self, other: Self) -> Self {
        self.max(other)
    }

    #[inline(always)]
    fn least(self) -> f32 {
        self.0.into_iter().fold(f32::INFINITY, f32::min)
    }

    #[inline(always)]
    fn lt(self, other: Self) -> u8 {
        (0..8).map(|lane| u8::from(self.0[lane] < other.0[lane]) << lane).sum()
    }

    #[inline(always)]
    fn le(self, other: Self) -> u8 {
        (0..8).map(|lane| u8::from(self.0[lane] <= other.0[lane]) << lane).sum()
    }

    #[inline(always)]
    fn at_least(self, other: Self) -> Self {
        Self::each(|lane| if self.0[lane] >= other.0[lane] { -1.0 } else { 0.0 })
    }

    #[inline(always)]
    fn select(self, first: Self, second: Self) -> Self {
        Self::each(|lane| if self.0[lane].is_sign_negative() { first.0[lane] } else { second.0[lane] })
    }
}
