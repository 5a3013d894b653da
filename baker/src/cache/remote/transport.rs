//! HTTP that keeps secrets secret: no password in the clear, and no way down from HTTPS.

use std::error::Error;
use std::io;
use std::pin::Pin;
use std::sync::OnceLock;

use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};
use url::{Host, Url};

pub const EXPOSED: &str = "a password or a token would cross the network in the clear; use https://";
const REDIRECTED: &str = "it redirects from HTTPS to plain HTTP, or without end";

/// Who can read a request on its way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    Encrypted,
    Loopback,
    Exposed,
}

impl Channel {
    pub fn of(url: &Url) -> Channel {
        match url.host() {
            _ if url.scheme() == "https" => Channel::Encrypted,
            Some(Host::Domain("localhost")) => Channel::Loopback,
            Some(Host::Ipv4(address)) if address.is_loopback() => Channel::Loopback,
            Some(Host::Ipv6(address)) if address.is_loopback() => Channel::Loopback,
            _ => Channel::Exposed,
        }
    }
}

/// Whether whoever sees a request could make others with it. The signature of a cloud's key is good for one.
fn holds_secret(url: &Url, authorization: &[u8]) -> bool {
    authorization.starts_with(b"Basic ")
        || authorization.starts_with(b"Bearer ")
        || url.query_pairs().any(|(name, _)| name == "sig")
}

/// Judges each request by its own URL, wherever a cloud's settings took that from.
#[derive(Debug)]
pub struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(Clients { options: options.clone(), by_channel: Default::default() }))
    }
}

#[derive(Debug)]
struct Clients {
    options: ClientOptions,
    by_channel: [OnceLock<HttpClient>; 3],
}

impl Clients {
    fn client(&self, channel: Channel) -> object_store::Result<&HttpClient> {
        let slot = &self.by_channel[channel as usize];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let options = match (channel, self.options.clone()) {
            // It holds for redirects too.
            (Channel::Encrypted, options) => options.with_allow_http(false),
            // A proxy that is never used displaces the environment's, which would take the request off this machine.
            (Channel::Loopback, options) => {
                options.with_proxy_url("http://localhost").with_proxy_excludes("*,0.0.0.0/0,::/0")
            }
            (Channel::Exposed, options) => options,
        };
        ReqwestConnector::default().connect(&options).map(|client| slot.get_or_init(|| client))
    }

    async fn send(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let url = Url::parse(&request.uri().to_string()).map_err(failure)?;
        let authorization = request.headers().get("authorization").map_or(&[][..], |value| value.as_bytes());
        let channel = Channel::of(&url);
        if channel == Channel::Exposed && holds_secret(&url, authorization) {
            return Err(failure(io::Error::other(EXPOSED)));
        }
        self.client(channel).map_err(failure)?.execute(request).await.map_err(|error| {
            let is_redirect =
                error.source().and_then(<dyn Error>::downcast_ref).is_some_and(reqwest::Error::is_redirect);
            if is_redirect { failure(io::Error::other(REDIRECTED)) } else { error }
        })
    }
}

/// One that is not tried again.
fn failure(cause: impl Error + Send + Sync + 'static) -> HttpError {
    HttpError::new(HttpErrorKind::Unknown, cause)
}

impl HttpService for Clients {
    fn call<'own: 'call, 'call>(
        &'own self,
        request: HttpRequest,
    ) -> Pin<Box<dyn Future<Output = Result<HttpResponse, HttpError>> + Send + 'call>> {
        Box::pin(self.send(request))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passwords_and_tokens_are_secrets_and_signatures_are_not() {
        let is_secret = |query: &str, authorization: &str| {
            holds_secret(
                &format!("http://store.example/a?{query}").parse().unwrap(),
                authorization.as_bytes(),
            )
        };
        assert!(
            is_secret("", "Basic bWU6cHc=") && is_secret("", "Bearer abc") && is_secret("sv=1&sig=abc", "")
        );
        assert!(
            !is_secret("partNumber=1", "AWS4-HMAC-SHA256 Credential=a") && !is_secret("", "SharedKey a:b")
        );
    }
}
