//! Where a remote is, and the object store that reaches it.

use std::fmt;
use std::path::PathBuf;

use base64::Engine;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::http::HttpBuilder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ClientOptions, HeaderMap, HeaderValue, ObjectStore, RetryConfig};
use percent_encoding::percent_decode_str;
use url::{Position, Url};

use super::failure::Failure;
use super::transport::{Channel, Connector, EXPOSED};

/// A remote's place. It prints without the user, password and query of its URL.
pub enum Address {
    Folder(PathBuf),
    Http(Url),
    Cloud(Cloud, Url, Path),
}

#[derive(Clone, Copy)]
pub enum Cloud {
    Amazon,
    Google,
    Azure,
}

/// The [`Connector`] decides what may go over plain HTTP. Requests are timed by the connection, which knows their size.
const CLIENT: [(ClientConfigKey, &str); 2] =
    [(ClientConfigKey::AllowHttp, "true"), (ClientConfigKey::Timeout, "1day")];

impl Address {
    /// An error never quotes `location`, which may hold a secret.
    pub fn parse(location: &str) -> Result<Address, String> {
        // One letter before a colon is a drive.
        let is_scheme = |word: &str| word.len() > 1 && !word.contains(['/', '\\']);
        if !location.split_once(':').is_some_and(|(start, _)| is_scheme(start)) {
            return std::path::absolute(location).map(Address::Folder).map_err(|error| error.to_string());
        }
        let url = Url::parse(location).map_err(|error| format!("it is not a URL: {error}"))?;
        // A query is how a URL carries a token.
        let has_secret = !url.username().is_empty() || url.password().is_some() || url.query().is_some();
        let cloud = match url.scheme() {
            "http" if has_secret && Channel::of(&url) == Channel::Exposed => return Err(EXPOSED.into()),
            "http" | "https" => return Ok(Address::Http(url)),
            "file" => {
                let path = url.to_file_path().map_err(|()| "a file URL is file:///ABSOLUTE/PATH")?;
                return Ok(Address::Folder(path));
            }
            "s3" => Cloud::Amazon,
            "gs" => Cloud::Google,
            "az" => Cloud::Azure,
            _ => return Err(
                "give a folder, or a URL that starts with s3://, gs://, az://, https://, http:// or file://"
                    .into(),
            ),
        };
        // An unescaped `/` in a secret ends the URL's authority early, and leaves the `@` in its path.
        if location.contains('@') || url.port().is_some() || url.query().is_some() {
            return Err(format!(
                "its URL takes only a bucket and a path; the rest goes in {}* variables",
                cloud.prefix()
            ));
        }
        if url.host_str().is_none_or(str::is_empty) {
            return Err("its URL names no bucket".into());
        }
        let path = Path::from_url_path(url.path()).map_err(|_| "its path has an empty or illegal segment")?;
        Ok(Address::Cloud(cloud, url, path))
    }

    pub fn can_write(&self) -> bool {
        !matches!(self, Address::Http(_))
    }

    /// The store, and the remote's path within it. Nothing is contacted.
    pub fn open(&self, may_create: bool) -> Result<(Box<dyn ObjectStore>, Path), Failure> {
        let retry = RetryConfig { max_retries: 2, ..RetryConfig::default() };
        match self {
            Address::Folder(folder) => {
                // Not its parents: without those, it is a share that is not mounted, or a URL that lacks its scheme.
                let _ = may_create.then(|| std::fs::create_dir(folder));
                folder.read_dir().map_err(|error| Failure::Unreachable(error.to_string()))?;
                Ok((Box::new(LocalFileSystem::new_with_prefix(folder)?), Path::default()))
            }
            Address::Http(url) => Ok((open_http(url, retry)?, Path::default())),
            Address::Cloud(cloud, url, path) => Ok((cloud.open(url, retry)?, path.clone())),
        }
    }
}

fn open_http(url: &Url, retry: RetryConfig) -> Result<Box<dyn ObjectStore>, Failure> {
    let mut headers = HeaderMap::new();
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login = base64::prelude::BASE64_STANDARD.encode(Vec::from_iter(percent_decode_str(&login)));
        let value = HeaderValue::try_from(format!("Basic {login}")).expect("Base64 is plain ASCII");
        headers.insert("authorization", value);
    }
    let options = ClientOptions::new().with_default_headers(headers);
    let options = CLIENT.into_iter().fold(options, |options, (key, value)| options.with_config(key, value));
    // A last `/` would be doubled.
    let place = url[Position::BeforeHost..Position::AfterPath].trim_end_matches('/');
    let url = format!("{}://{place}{}", url.scheme(), &url[Position::AfterPath..Position::AfterQuery]);
    let builder = HttpBuilder::new().with_url(url).with_http_connector(Connector);
    Ok(Box::new(builder.with_client_options(options).with_retry(retry).build()?))
}

impl Cloud {
    /// How the names of its variables begin.
    fn prefix(self) -> &'static str {
        match self {
            Cloud::Amazon => "AWS_",
            Cloud::Google => "GOOGLE_",
            Cloud::Azure => "AZURE_",
        }
    }

    fn open(self, url: &Url, retry: RetryConfig) -> Result<Box<dyn ObjectStore>, Failure> {
        self.check_variables()?;
        macro_rules! build {
            ($builder:ident, $key:ident) => {{
                let builder = $builder::from_env().with_url(url.as_str()).with_retry(retry);
                let builder = builder.with_http_connector(Connector);
                let set = |builder: $builder, (key, value)| builder.with_config($key::Client(key), value);
                CLIENT.into_iter().fold(builder, set).build().map(|store| Box::new(store) as _)
            }};
        }
        let built = match self {
            Cloud::Amazon => build!(AmazonS3Builder, AmazonS3ConfigKey),
            Cloud::Google => build!(GoogleCloudStorageBuilder, GoogleConfigKey),
            Cloud::Azure => build!(MicrosoftAzureBuilder, AzureConfigKey),
        };
        // The builder's own message may quote a variable.
        built.map_err(|_| {
            Failure::Unreachable(format!("its {}* variables are incomplete or invalid", self.prefix()))
        })
    }

    /// Other programs have variables with the same prefix.
    fn reads(self, variable: &str) -> bool {
        match self {
            Cloud::Amazon => variable.parse::<AmazonS3ConfigKey>().is_ok(),
            Cloud::Google => variable.parse::<GoogleConfigKey>().is_ok(),
            Cloud::Azure => variable.parse::<AzureConfigKey>().is_ok(),
        }
    }

    /// object_store panics on a value that it cannot put in a URL or a header.
    fn check_variables(self) -> Result<(), Failure> {
        for (name, value) in std::env::vars_os() {
            let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
            let is_read =
                |setting: &&str| self.reads(&name.to_ascii_lowercase()) && !setting.starts_with("USE_");
            let Some(setting) = name.strip_prefix(self.prefix()).filter(is_read) else { continue };
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic());
            let is_url = || Url::parse(&value).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
            let ends_in = |endings: &[&str]| endings.iter().any(|ending| setting.ends_with(ending));
            let is_endpoint = ends_in(&["ENDPOINT", "ENDPOINT_URL", "ENDPOINT_URL_S3", "BASE_URL"]);
            let fault = if is_endpoint && !(is_plain && is_url()) {
                "is not an http:// or https:// URL"
            } else if ends_in(&["KEY_ID", "ACCESS_KEY", "TOKEN", "REGION", "ACCOUNT_NAME"]) && !is_plain {
                "has a space, a line end or the like in it"
            } else {
                continue;
            };
            return Err(Failure::Unreachable(format!("{name} {fault}")));
        }
        Ok(())
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Address::Folder(folder) => folder.display().fmt(f),
            Address::Http(url) | Address::Cloud(_, url, _) => {
                // Whatever stands before an `@` may be a login that was not escaped.
                let place = url[Position::BeforeHost..Position::AfterPath].rsplit('@').next();
                write!(f, "{}://{}", url.scheme(), place.unwrap_or_default())
            }
        }
    }
}
