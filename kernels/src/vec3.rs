//! Vector arithmetic that rounds exactly as `cuda/vec3.cuh` does.

/// Three floats.
pub type Vec3 = [f32; 3];

#[inline(always)]
pub fn add(a: Vec3, b: Vec3) -> Vec3 {
    [a[0] + b[0], a[1] + b[1], a[2] + b[2]]
}

#[inline(always)]
pub fn sub(a: Vec3, b: Vec3) -> Vec3 {
    [a[0] - b[0], a[1] - b[1], a[2] - b[2]]
}

#[inline(always)]
pub fn scale(a: Vec3, b: f32) -> Vec3 {
    [a[0] * b, a[1] * b, a[2] * b]
}

#[inline(always)]
pub fn dot(a: Vec3, b: Vec3) -> f32 {
    a[2].mul_add(b[2], a[1].mul_add(b[1], a[0] * b[0]))
}

#[inline(always)]
pub fn max_magnitude(a: Vec3) -> f32 {
    a[0].abs().max(a[1].abs()).max(a[2].abs())
}

/// `a * b - c * d` to within two roundings, so its sign is never wrong (Kahan).
#[inline(always)]
pub fn difference_of_products(a: f32, b: f32, c: f32, d: f32) -> f32 {
    let rounded = c * d;
    a.mul_add(b, -rounded) + (-c).mul_add(d, rounded)
}

#[inline(always)]
pub fn cross(a: Vec3, b: Vec3) -> Vec3 {
    [
        difference_of_products(a[1], b[2], a[2], b[1]),
        difference_of_products(a[2], b[0], a[0], b[2]),
        difference_of_products(a[0], b[1], a[1], b[0]),
    ]
}

/// The same direction at a size whose square neither overflows nor underflows.
#[inline(always)]
pub fn rescaled(a: Vec3) -> Vec3 {
    let exponent = max_magnitude(a).to_bits() & 0x7f80_0000;
    // A power of two, so that no bit is lost.
    scale(a, f32::from_bits(if exponent < 0x7f00_0000 { 0x7f00_0000 - exponent } else { 0x0080_0000 }))
}

/// The unit vector along `a`, or zero.
#[inline(always)]
pub fn normalized(a: Vec3) -> Vec3 {
    let a = rescaled(a);
    let length = dot(a, a).sqrt();
    if length > 0.0 { [a[0] / length, a[1] / length, a[2] / length] } else { [0.0; 3] }
}

/// 2 to the power of `exponent`.
pub const fn two_to(exponent: i32) -> f32 {
    f32::from_bits(((127 + exponent) as u32) << 23)
}
