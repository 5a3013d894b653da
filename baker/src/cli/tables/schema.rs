//! The columns that a kind of table has.

use std::fmt;

/// Columns in the order that a file without names must have them.
#[derive(Debug)]
pub struct Schema {
    pub required: &'static [&'static str],
    /// With the value that each has in a file that lacks it.
    pub optional: &'static [(&'static str, f64)],
}

impl Schema {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.required.iter().copied().chain(self.optional.iter().map(|&(name, _)| name))
    }

    /// A row to fill in, whose optional columns hold their defaults.
    pub fn default_row(&self) -> Vec<f64> {
        let required = self.required.iter().map(|_| f64::NAN);
        required.chain(self.optional.iter().map(|&(_, default)| default)).collect()
    }

    /// Unnamed columns include all the optional ones or none, so that a stray index column is noticed. For that,
    /// a lone optional one needs its name.
    pub fn unnamed(&self) -> Schema {
        Schema { optional: if self.optional.len() > 1 { self.optional } else { &[] }, ..*self }
    }

    pub fn fits_unnamed(&self, columns: usize) -> bool {
        columns == self.required.len() || columns == self.unnamed().names().count()
    }
}

/// As `a,b[,c,d]`.
impl fmt::Display for Schema {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.required.join(","))?;
        let optional: Vec<_> = self.names().skip(self.required.len()).collect();
        if optional.is_empty() { Ok(()) } else { write!(f, "[,{}]", optional.join(",")) }
    }
}
