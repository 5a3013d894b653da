//! What `trace` and `scan` ask of each ray, and the columns that they write.

use raykiln_loader::{Field, Kind, field_named};

use crate::cli::options::misuse;
use crate::cli::tables::Format;
use crate::repeats::without_repeats;

/// One ray's hits must fit in a modest piece of memory.
const MAX_FIRST: i64 = 1 << 16;

#[derive(clap::Args)]
#[command(next_help_heading = "What to find (by default, each ray's closest hit)")]
pub struct QuestionArgs {
    /// Every crossing: a row for each, with its ray's index first
    #[arg(long, group = "kind")]
    all_hits: bool,
    /// The first N crossings: N rows for each ray, with its index first, and misses where there are too few
    #[arg(long, group = "kind", value_name = "N", value_parser = clap::value_parser!(u32).range(1..=MAX_FIRST))]
    first: Option<u32>,
    /// Only how many surfaces each ray crosses
    #[arg(long, group = "kind", conflicts_with_all = ["fields", "normals"])]
    count: bool,
    /// Only whether each ray meets anything
    #[arg(long, group = "kind", conflicts_with_all = ["fields", "normals"])]
    occlusion: bool,
    /// Only the part of the light that passes along each ray, from 0 to 1
    #[arg(long, group = "kind", conflicts_with_all = ["fields", "normals"])]
    transmittance: bool,
    #[arg(long, value_name = "LIST", value_delimiter = ',', help = fields_help(Kind::All, "hit"))]
    fields: Vec<String>,
    /// Add the unit normal of each triangle that is hit
    #[arg(long)]
    normals: bool,
}

pub fn fields_help(kind: Kind, row: &str) -> String {
    let names = Field::ALL.iter().map(|field| field.name());
    let mut names = Vec::from_iter(names.filter(|name| field_named(name, kind, false).is_ok()));
    names.dedup();
    format!("What to write of each {row}, in this order, with commas between: {}", names.join(", "))
}

#[derive(Clone)]
pub struct Question {
    pub kind: Kind,
    /// In the order of their columns, each once.
    pub fields: Vec<Field>,
}

impl QuestionArgs {
    /// For rays in `f64`. A hit has the `usual` fields unless others are named.
    pub fn question(&self, usual: &[Field], format: Format) -> anyhow::Result<Question> {
        // A point cloud has no rows for misses to tell a hit's ray by.
        let usual =
            Vec::from_iter(usual.iter().copied().chain((format == Format::Ply).then_some(Field::Ray)));
        self.as_asked(&usual)?.in_format(format)
    }

    fn as_asked(&self, usual: &[Field]) -> anyhow::Result<Question> {
        let (kind, first) = match *self {
            QuestionArgs { count: true, .. } => return Ok(Question::only(Kind::Count, Field::Count)),
            QuestionArgs { occlusion: true, .. } => return Ok(Question::only(Kind::Any, Field::Occluded)),
            QuestionArgs { transmittance: true, .. } => {
                return Ok(Question::only(Kind::Transmittance, Field::Transmittance));
            }
            QuestionArgs { all_hits: true, .. } => (Kind::All, Some(Field::Ray)),
            QuestionArgs { first: Some(count), .. } => (Kind::First(count), Some(Field::Ray)),
            _ => (Kind::Closest, None),
        };
        let named = self.fields.iter().map(|name| field(name.trim(), kind)).collect::<Result<Vec<_>, _>>()?;
        let chosen = if named.is_empty() { usual.to_vec() } else { named };
        Ok(Question::new(kind, first.into_iter().chain(chosen).chain(self.normals.then_some(Field::Normal))))
    }
}

pub fn field(name: &str, kind: Kind) -> anyhow::Result<Field> {
    field_named(name, kind, true).map_err(|error| {
        let has_column = |field: &&Field| field.columns().iter().any(|&(column, _)| column == name);
        let advice = match Field::ALL.iter().find(has_column) {
            Some(field) if field.name() != name => format!("; {name} is a column of {}", field.name()),
            _ if kind.is_of_points() => String::new(),
            Some(Field::Count) => "; give --count in place of --fields".into(),
            Some(Field::Occluded) => "; give --occlusion in place of --fields".into(),
            Some(Field::Transmittance) => "; give --transmittance in place of --fields".into(),
            Some(Field::Visible) => "; give --visible in place of --rays and --fields".into(),
            _ => String::new(),
        };
        misuse(&format!("--fields: {error}{advice}"))
    })
}

impl Question {
    /// A field that comes again is left out.
    pub fn new(kind: Kind, wanted: impl Iterator<Item = Field>) -> Question {
        Question { kind, fields: without_repeats(wanted) }
    }

    pub fn only(kind: Kind, field: Field) -> Question {
        Question { kind, fields: vec![field] }
    }

    /// A point cloud begins with the position.
    pub fn in_format(self, format: Format) -> anyhow::Result<Question> {
        match format {
            Format::Npy | Format::Csv => Ok(self),
            Format::Ply if Field::Position64.suits(self.kind) => {
                Ok(Question::new(self.kind, [Field::Position64].into_iter().chain(self.fields)))
            }
            Format::Ply => Err(misuse(&format!(
                "a .ply file has a point for each hit, and `{}` has none; write .npy or .csv",
                self.fields[0].name()
            ))),
        }
    }

    /// The same for rays in `f32`, since positions are as wide as the rays.
    pub fn in_f32(self) -> Question {
        let narrow = |field| if field == Field::Position64 { Field::Position } else { field };
        Question { fields: self.fields.into_iter().map(narrow).collect(), ..self }
    }
}
