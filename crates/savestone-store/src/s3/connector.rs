//! Sits between `object_store` and the network, and turns failed responses into errors itself.
//!
//! `object_store` would hide their status, and put their bodies in its errors. Servers echo the key
//! id and session token in those.

use std::fmt;

use http::StatusCode;
use http_body_util::{BodyExt, Limited};
use object_store::ClientOptions;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
    ReqwestConnector,
};

const MAX_ERROR_BYTES: usize = 64 << 10;

/// A response that is not a success.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) struct Refusal {
    pub(super) status: StatusCode,
    /// Such as `NoSuchKey`. Empty if the server gave none, as it never does for `HEAD`.
    pub(super) code: String,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the server answered {}", self.status)?;
        if !self.code.is_empty() {
            write!(f, ", {}", self.code)?;
        }
        Ok(())
    }
}

#[derive(Debug)]
pub(super) struct Connector;

impl HttpConnector for Connector {
    fn connect(&self, options: &ClientOptions) -> object_store::Result<HttpClient> {
        let network = ReqwestConnector::default().connect(options)?;
        Ok(HttpClient::new(CatchRefusals(network)))
    }
}

#[derive(Debug)]
struct CatchRefusals(HttpClient);

#[async_trait::async_trait]
impl HttpService for CatchRefusals {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let response = self.0.execute(request).await?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let body = Limited::new(response.into_body(), MAX_ERROR_BYTES).collect();
        let body = body.await.map(|body| body.to_bytes()).unwrap_or_default();
        let code = code_in(&String::from_utf8_lossy(&body)).unwrap_or_default();
        let refusal = Refusal { status, code };
        Err(HttpError::new(HttpErrorKind::Unknown, refusal))
    }
}

fn code_in(body: &str) -> Option<String> {
    let (code, _) = body.split_once("<Code>")?.1.split_once("</Code>")?;
    let is_a_name = code.len() <= 64 && code.bytes().all(|c| c.is_ascii_alphanumeric());
    is_a_name.then(|| code.to_owned())
}
