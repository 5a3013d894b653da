//! Which fields and sources a kind of query takes.

use raykiln_kernels::field::FieldSet;

use crate::near_names::{near_names, quoted};
use crate::{Error, Field, Kind, RayArrays, RaySource};

/// The field that users of a query of this kind know by that [name](Field::name). A position is as wide as the rays.
pub fn field_named(name: &str, kind: Kind, is_f64: bool) -> Result<Field, Error> {
    let unnamed = [Field::Hit, if is_f64 { Field::Position } else { Field::Position64 }];
    let named = || Field::ALL.iter().copied().filter(|field| !unnamed.contains(field));
    let Some(field) = named().find(|field| field.name() == name) else {
        let near = near_names(name, named().filter(|field| field.suits(kind)).map(Field::name));
        return Err(Error::BadQuery(format!("there is no field {}: {near}", quoted(name))));
    };
    check_fields(kind, FieldSet::default().with(field)).map(|()| field)
}

/// Fails where a query of this kind needs rays and these are points, or the other way round. Whole rays have no `arrays`.
pub fn check_directions<Memory: Copy>(kind: Kind, arrays: Option<&RayArrays<Memory>>) -> Result<(), Error> {
    let fault = match arrays {
        None if kind.is_of_points() => "this kind of query takes points, and these are rays",
        Some(arrays) if !kind.is_of_points() && !arrays.has_directions() => {
            "this kind of query takes rays, and these are points"
        }
        _ => return Ok(()),
    };
    Err(Error::BadQuery(fault.into()))
}

/// The same for a source in host memory, or where its arrays do not fit each other.
pub fn check_source(kind: Kind, source: &RaySource) -> Result<(), Error> {
    if source.count() > 0 {
        check_directions(kind, if let RaySource::Arrays(arrays) = source { Some(*arrays) } else { None })?;
    }
    source.check().map_err(Error::BadQuery)
}

/// Fails unless a query of this kind can be asked, and has those fields.
pub fn check_fields(kind: Kind, fields: FieldSet) -> Result<(), Error> {
    let fault = match (kind, fields.iter().find(|field| !field.suits(kind)).map(Field::name)) {
        (Kind::First(0), _) => "a query for the first hits must ask for at least one".into(),
        (_, None) => return Ok(()),
        (Kind::Any, Some(name)) => format!("an occlusion query has no {name}s: ask for closest hits"),
        (Kind::Count, Some(name)) => format!("a count has no field {name}: ask for all hits"),
        (Kind::Transmittance, Some(name)) => format!("a transmittance has no field {name}: ask for all hits"),
        (Kind::Nearest, Some(name)) => format!("a nearest point has no field {name}"),
        (Kind::Winding, Some(name)) => {
            format!("a winding number has no field {name}: ask for nearest points")
        }
        (Kind::Closest, Some(name)) => format!("a closest hit has no field {name}"),
        (_, Some(name)) => format!("a list of hits has no field {name}"),
    };
    Err(Error::BadQuery(fault))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_its_field_or_the_nearest_names() {
        let named = |name, is_f64| field_named(name, Kind::All, is_f64).map_err(|error| error.to_string());
        assert_eq!(
            [named("position", false), named("position", true)],
            [Ok(Field::Position), Ok(Field::Position64)]
        );
        let typo = named("normals", false).unwrap_err();
        assert!(
            typo.starts_with(r#"there is no field "normals": the nearest names are "normal", "#),
            "{typo}"
        );
        assert_eq!(named("steps", false).unwrap_err(), "a list of hits has no field steps");
    }
}
