//! What can go wrong with a remote, in words that hold no credentials.

use std::error::Error;
use std::io;

use raykiln_cache_format::Key;
use raykiln_loader::{Fault, FileError};

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    /// Asking again soon would fail in the same way.
    #[error("{0}")]
    Unreachable(String),
    /// It asks for a pause, with this status.
    #[error("the server is busy: it keeps answering with status {0}")]
    Busy(u16),
    #[error("access is denied; check the credentials and what they may do")]
    Refused,
    /// It concerns one file.
    #[error("{0}")]
    Other(String),
    #[error(transparent)]
    File(#[from] FileError),
    #[error("on this machine: {0}")]
    Local(#[from] io::Error),
}

impl Failure {
    pub fn resting() -> Failure {
        Failure::Unreachable("it has just failed, and is left alone for now".into())
    }

    /// Blames the remote's copy, where `error` names the local file that it would have become.
    pub fn of_download(key: Key, error: raykiln_loader::Error) -> Failure {
        match error {
            raykiln_loader::Error::File(FileError::Unusable { fault, .. }) => Failure::of_part(key, fault),
            other => Failure::Other(other.to_string()),
        }
    }

    pub fn of_part(key: Key, fault: Fault) -> Failure {
        let what = match fault {
            Fault::Newer(what) => format!("is from a newer raykiln ({what})"),
            Fault::Malformed(what) => format!("is corrupt: {what}"),
            _ => "is corrupt: it fails its hashes".into(),
        };
        Failure::Other(format!("its part {key:.12} {what}"))
    }
}

/// Signs in an error's message, and the causes that they show.
const KNOWN_CAUSES: [(&[&str], &str); 4] = [
    (&["<Code>NoSuchBucket<", "<Code>ContainerNotFound<"], "there is no such bucket"),
    (
        &[
            "redirect without LOCATION",
            "<Code>AuthorizationHeaderMalformed<",
            "<Code>IllegalLocationConstraint",
        ],
        "the bucket is in another region; set AWS_REGION",
    ),
    (
        &["No CA certificates"],
        "this machine has no CA certificates; install ca-certificates, or set SSL_CERT_FILE",
    ),
    (&["UnknownIssuer"], "no CA that this machine trusts has signed its certificate; set SSL_CERT_FILE"),
];

fn causes(error: &object_store::Error) -> impl Iterator<Item = &(dyn Error + 'static)> {
    std::iter::successors(Some(error as &dyn Error), |&cause| cause.source())
}

pub fn known_cause(error: &object_store::Error) -> Option<&'static str> {
    let messages = String::from_iter(causes(error).map(ToString::to_string));
    KNOWN_CAUSES
        .iter()
        .find(|(signs, _)| signs.iter().any(|sign| messages.contains(sign)))
        .map(|known| known.1)
}

/// object_store's messages quote URLs and what servers reply, so only a status or the system's cause is kept.
impl From<object_store::Error> for Failure {
    fn from(error: object_store::Error) -> Failure {
        use object_store::Error::{NotFound, PermissionDenied, Unauthenticated};
        let status = || error.to_string().split_once("status code: ")?.1.get(..3)?.parse::<u16>().ok();
        let system = causes(&error).filter_map(<dyn Error>::downcast_ref::<io::Error>).last();
        Failure::Unreachable(match (known_cause(&error), &error, status()) {
            (Some(cause), ..) => cause.into(),
            (_, PermissionDenied { .. } | Unauthenticated { .. }, _) => return Failure::Refused,
            (_, NotFound { .. }, _) => "there is no such bucket".into(),
            (.., Some(status @ (429 | 503))) => return Failure::Busy(status),
            (.., Some(status)) => format!("the server answered with status {status}"),
            _ => system.map_or("it gave no usable answer".into(), ToString::to_string),
        })
    }
}
