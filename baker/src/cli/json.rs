//! The JSON fields that several commands print.

use std::time::Duration;

use raykiln_loader::{Bundle, Phases, Report, Tracer};
use serde_json::{Map, Value, json};

pub fn milliseconds(time: Duration) -> f64 {
    time.as_micros() as f64 / 1000.0
}

pub fn timings(phases: &Phases) -> Value {
    let timing = |(name, time): (&str, Duration)| (name.replace(' ', "_"), json!(milliseconds(time)));
    phases.iter().map(timing).collect::<Map<_, _>>().into()
}

/// The bundle's bounds in the source's own coordinates.
pub fn source_bounds(bundle: &Bundle) -> Option<[[f64; 3]; 2]> {
    Some(bundle.bounds()?.map(|corner| in_source(bundle, corner)))
}

pub fn in_source(bundle: &Bundle, point: [f64; 3]) -> [f64; 3] {
    [0, 1, 2].map(|axis| point[axis] + bundle.origin()[axis])
}

/// What `bake` and `inspect` say of a bundle, and the command's own fields.
pub fn of_bundle(bundle: &Bundle, own: Value) -> Value {
    let shared = json!({
        "key": bundle.key().to_string(),
        "triangles": bundle.triangle_count(),
        "unique_triangles": bundle.unique_triangle_count(),
        "instances": bundle.instance_count(),
        "bounds": source_bounds(bundle),
        "origin": bundle.origin(),
        "deformable": bundle.is_deformable(),
        "alpha": bundle.has_alpha(),
        "attributes": bundle.has_attributes(),
        "bytes": bundle.entry().stored_bytes(),
    });
    merged(shared, own)
}

/// What each command that traces says, and its own fields.
pub fn of_tracer(bundle: &Bundle, tracer: &Tracer, own: Value) -> Value {
    let (key, backend) = (bundle.key().to_string(), tracer.backend().to_string());
    merged(json!({ "key": key, "backend": backend, "start": start(tracer.report()) }), own)
}

fn start(report: &Report) -> Value {
    let parts = report.parts.iter().map(|part| json!({ "kind": part.kind, "from": part.origin.to_string() }));
    #[cfg(feature = "optix")]
    let optix = report.optix.as_ref().map(|activity| {
        json!({
            "structures_built": activity.structures_built,
            "structures_restored": activity.structures_restored,
            "modules_compiled": activity.modules_compiled,
            "cache_hits": activity.cache_hits,
            "log": activity.log,
        })
    });
    #[cfg(not(feature = "optix"))]
    let optix = Value::Null;
    json!({
        "device": report.device,
        "timings_ms": timings(&report.phases),
        "parts": Value::from_iter(parts),
        "notes": report.notes,
        "optix": optix,
    })
}

pub fn merged(mut shared: Value, own: Value) -> Value {
    if let (Value::Object(shared), Value::Object(own)) = (&mut shared, own) {
        shared.extend(own);
    }
    shared
}
