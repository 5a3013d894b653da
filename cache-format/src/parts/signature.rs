//! What a program is called, and what it takes.

use std::fmt;

/// One `RAYKILN_PROGRAM`.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Program {
    /// What it is launched by.
    pub name: String,
    /// In their order.
    pub parameters: Vec<Parameter>,
    /// The size of a C struct that has them as its members.
    pub parameter_bytes: usize,
}

/// One parameter of a [`Program`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// As the source has it.
    pub name: String,
    /// Whether it is a value or a pointer.
    pub role: Role,
    /// Its type, or the type that it points to.
    pub element: Element,
    /// Where it lies in the struct of all parameters.
    pub offset: usize,
}

/// How a [`Parameter`] is passed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// By value.
    Value,
    /// As a pointer to constants.
    Input,
    /// As a pointer that may be written through.
    Output,
}

/// A number, a CUDA vector of numbers such as `float3`, or any other type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Element {
    /// What sort of number.
    pub number: Number,
    /// The size of each.
    pub number_bytes: usize,
    /// How many there are.
    pub lanes: usize,
}

/// The sorts of number in an [`Element`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[repr(u8)]
pub enum Number {
    /// `float` or `double`.
    Float = b'f',
    /// A signed integer.
    Signed = b'i',
    /// An unsigned integer.
    Unsigned = b'u',
    /// `bool`.
    Bool = b'b',
    /// A type of the program's own, which counts as one number of its whole size.
    Opaque = b'V',
    /// A `raykiln::Filter`.
    Filter = b'F',
}

impl Element {
    /// Its size.
    pub fn bytes(&self) -> usize {
        self.number_bytes * self.lanes
    }

    /// What numpy calls the type of its numbers, such as `<f4`.
    pub fn numpy_code(&self) -> String {
        let number = if self.number == Number::Filter { Number::Opaque } else { self.number };
        let order = if self.number_bytes == 1 || number == Number::Opaque { '|' } else { '<' };
        format!("{order}{}{}", char::from(number as u8), self.number_bytes)
    }
}

impl Parameter {
    /// How much of the struct of all parameters it takes.
    pub fn bytes(&self) -> usize {
        if self.role == Role::Value { self.element.bytes() } else { size_of::<u64>() }
    }
}

/// Such as `float32x3`.
impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bits = 8 * self.number_bytes;
        match self.number {
            Number::Float => write!(f, "float{bits}"),
            Number::Signed => write!(f, "int{bits}"),
            Number::Unsigned => write!(f, "uint{bits}"),
            Number::Bool => write!(f, "bool"),
            Number::Opaque => write!(f, "struct of {} bytes", self.number_bytes),
            Number::Filter => write!(f, "filter"),
        }?;
        if self.lanes > 1 { write!(f, "x{}", self.lanes) } else { Ok(()) }
    }
}

/// Such as `heights(found: out float32[], spacing: float32)`.
impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let describe = |Parameter { name, role, element, .. }: &Parameter| match role {
            Role::Value => format!("{name}: {element}"),
            Role::Input => format!("{name}: in {element}[]"),
            Role::Output => format!("{name}: out {element}[]"),
        };
        write!(f, "{}({})", self.name, Vec::from_iter(self.parameters.iter().map(describe)).join(", "))
    }
}
